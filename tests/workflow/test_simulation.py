from cogstruct.tables import read_table
from projects import Project


def test_the_three_class_simulation_is_scored_and_drawn(tmp_path):
    project = Project(tmp_path, bsl_simulation={"sizes": [60], "repeats": 2})
    project.run("bsl_simulation")
    scores = read_table(project.out / "bsl_simulation/scores.tsv")
    assert set(scores["method"]) == {"BSL", "L1", "L2", "Elastic net"}
    assert scores["accuracy"].between(0.25, 1).all()
    assert {file.stem for file in project.out.glob("bsl_simulation/*.svg")} == {"curves", "weights"}
