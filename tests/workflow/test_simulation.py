from cogstruct.tables import read_table
from projects import Project


def test_the_three_class_simulation_is_scored_and_drawn(tmp_path):
    project = Project(tmp_path, bsl_simulation={"sizes": [150], "repeats": 2})
    project.run("bsl_simulation")
    scores = read_table(project.out / "bsl_simulation/scores.tsv")
    assert set(scores["method"]) == {"BSL", "L1", "L2", "Elastic net"}
    means = scores.groupby("method")[["accuracy", "correlation"]].mean()
    assert means["accuracy"].min() > 0.42  # chance is a third, give or take 0.01
    assert (means.loc["BSL"] > [0.8, 0.85]).all()
    assert (means.loc["BSL"] > means.drop("BSL").max() + 0.1).all()
    assert {file.stem for file in project.out.glob("bsl_simulation/*.svg")} == {"curves", "weights"}
