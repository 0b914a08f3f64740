from itertools import product

import numpy as np
import pytest

from cogstruct.audit.inspection import audit
from cogstruct.data.source import Source
from cogstruct.data.survey import list_maps, survey
from toy_maps import refusal, save, toy_map

SUBJECTS = [f"sub-0{i}" for i in range(1, 7)]


def names(middles, stats=("z",), subjects=SUBJECTS, folder=""):
    return [
        f"{folder}{subject}/{subject}_{middle}_stat-{stat}_statmap.nii.gz"
        for subject, middle, stat in product(subjects, middles, stats)
    ]


def listed(folder, files, **keys):
    """The listing opens no image, so empty files do."""
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return list_maps(Source(maps=str(folder), **keys))


def images(listing):
    assert not listing.problems
    return sorted(entry.image for entry in listing.entries)


CONTRASTS = ["task-go_contrast-left", "task-go_contrast-right"]
WANTED = names(CONTRASTS)


def test_one_statistic_of_single_subjects_is_taken(tmp_path):
    others = [
        *names(CONTRASTS, ["t", "effect", "variance", "p"]),
        *names(["task-go_contrast-any"], ["F", "z"]),
        *names(["task-go"], ["rSquare"]),
        "group/contrast-left_stat-z_statmap.nii.gz",
        "sub-01/._sub-01_task-go_contrast-left_stat-z_statmap.nii.gz",
    ]
    assert images(listed(tmp_path, WANTED + others)) == WANTED
    assert images(listed(tmp_path, [], stat="effect")) == names(CONTRASTS, ["effect"])
    assert "stat=NAME" in listed(tmp_path, [], stat="beta").problems[0]
    (tmp_path / WANTED[0]).unlink()
    assert images(listed(tmp_path, [])) == names(CONTRASTS, ["t"])


def test_linked_subject_folders_are_found(tmp_path):
    listed(tmp_path / "elsewhere", WANTED[:2])
    listed(tmp_path / "glm", WANTED[2:])
    (tmp_path / "glm/sub-01").symlink_to(tmp_path / "elsewhere/sub-01")
    assert images(listed(tmp_path / "glm", [])) == WANTED


def test_statistics_are_never_mixed(tmp_path):
    files = names(CONTRASTS, "z", SUBJECTS[:3]) + names(CONTRASTS, "t", SUBJECTS[3:])
    assert "6 z, 6 t" in listed(tmp_path, files).problems[0]


def test_spaces_are_never_mixed(tmp_path):
    def in_space(space):
        return names([f"space-{space}_contrast-a"])

    assert images(listed(tmp_path, in_space("T1w") + in_space("MNI152Lin"))) == in_space(
        "MNI152Lin"
    )
    assert "space=NAME" in listed(tmp_path, in_space("MNI305")).problems[0]
    assert images(listed(tmp_path, [], space="MNI305")) == in_space("MNI305")


def test_levels_are_never_mixed(tmp_path):
    runs = names(["task-go_run-1_contrast-a", "task-go_run-2_contrast-a"], folder="node-run/")
    summaries = names(["contrast-a"], folder="node-subject/")
    assert images(listed(tmp_path, runs)) == runs
    assert "sub-06" in listed(tmp_path, summaries[:-1]).problems[0]
    assert images(listed(tmp_path, summaries)) == summaries


def test_two_analyses_are_never_mixed(tmp_path):
    files = names(CONTRASTS, folder="smooth/") + names(CONTRASTS, folder="raw/")
    assert "two versions" in listed(tmp_path, files).problems[0]


def test_contrasts_of_one_name_in_two_tasks_are_two_labels(tmp_path):
    listing = listed(tmp_path, names(["task-go_contrast-a", "task-stop_contrast-a"]))
    assert {entry.outcome for entry in listing.entries} == {"go_a", "stop_a"}
    assert {entry.outcome for entry in listed(tmp_path, [], label="task").entries} == {"go", "stop"}


def test_outcomes_come_from_the_raw_data_sets_participants(tmp_path):
    folder, participants = tmp_path / "derivatives/glm", tmp_path / "participants.tsv"
    listed(folder, WANTED)
    assert "participants.tsv" in refusal(listed, folder, [], target="age")[0]
    rows = [f"{subject}\t{20 + i}" for i, subject in enumerate(SUBJECTS[:5])][::-1]
    participants.write_text("\n".join(["participant_id\tage", "sub-99\tunknown", *rows]))
    assert "sub-06 has maps but no row" in listed(folder, [], target="age").problems[0]
    participants.write_text(participants.read_text() + "\nsub-06\tn/a")
    listing = listed(folder, [], target="age", contrast="left")
    assert not listing.problems and "'sub-06'" in listing.notes[-1]
    assert [entry.outcome for entry in listing.entries] == [20, 21, 22, 23, 24]
    assert str(participants) in survey(Source(maps=str(folder), target="age")).files


def test_a_folder_with_no_maps_points_to_tables(tmp_path):
    assert "maps=TABLE" in refusal(listed, tmp_path, ["run1.feat/stats/zstat1.nii.gz"])[0]


def test_a_folder_is_audited_like_a_table(tmp_path):
    for i, name in enumerate(WANTED):
        save(tmp_path / name, toy_map(i))
    study = audit(Source(maps=str(tmp_path)))
    assert study.table["label"].tolist() == ["left", "right"] * 6
    assert study.table["subject"].unique().tolist() == SUBJECTS
    np.testing.assert_array_equal(study.maps.read(5).data, toy_map(5))


@pytest.mark.filterwarnings("ignore")
def test_names_that_nilearn_makes_are_understood(tmp_path):
    from nilearn.interfaces.bids.utils import bids_entities, create_bids_filename

    entities = {"sub": "01", "task": "go", "space": "MNI152", "contrast": "aMinusB", "stat": "z"}
    name = create_bids_filename(
        {"suffix": "statmap", "extension": "nii.gz", "entities": entities},
        [*bids_entities()["raw"], "space", "contrast", "stat"],
    )
    [entry] = listed(tmp_path, [name]).entries
    assert (entry.subject, entry.task, entry.outcome) == ("sub-01", "go", "aMinusB")


def test_halfpipes_maps_are_found_and_their_sums_over_runs_preferred(tmp_path):
    runs = names([f"task-a_run-{r}_feature-glm_taskcontrast-{c}" for r in "12" for c in "xy"])
    sums = names([f"task-a_feature-glm_taskcontrast-{c}_model-fe_contrast-intercept" for c in "xy"])
    seeds = names(["task-a_feature-corr_seed-pcc_model-fe_contrast-intercept"])
    assert images(listed(tmp_path, runs)) == sorted(runs)
    listing = listed(tmp_path, sums + seeds)
    assert images(listing) == sums
    assert [entry.outcome for entry in listing.entries] == ["x", "y"] * 6


@pytest.mark.parametrize("spelling", ["n/a", "NA", "NaN", "<missing>", "<undefined>", "<NA>"])
@pytest.mark.parametrize("key", ["label", "target"])
def test_a_missing_value_in_participants_is_no_class(tmp_path, spelling, key):
    rows = map("{}\t{}".format, SUBJECTS, [1, 2, 1, 2, 1, spelling])
    (tmp_path / "participants.tsv").write_text("\n".join(["participant_id\tgroup", *rows]))
    listing = listed(tmp_path, WANTED, **{key: "group"})
    assert images(listing) == WANTED[:10]


def test_participants_and_entities_serve_as_the_designs_columns(tmp_path):
    ages = ["n/a", 31, 32, 33, 34, 35]
    lines = ["participant_id\tage", *map("{}\t{}".format, SUBJECTS, ages)]
    (tmp_path / "participants.tsv").write_text("\n".join(lines))
    files = names([f"run-{run}_contrast-{name}" for run in "12" for name in "abc"])
    listing = listed(tmp_path, files, confounds=["age"], split="run", only={"label": ["a", "b"]})
    assert images(listing) == [f for f in files if "-c_" not in f and "sub-01" not in f]
    for entry in listing.entries:
        assert f"run-{entry.factors['split']}_" in entry.image
        assert entry.confounds == {"age": str(ages[SUBJECTS.index(entry.image[:6])])}


def test_hemispheres_are_joined_beside_a_table_of_participants(tmp_path):
    (tmp_path / "participants.tsv").write_text(
        "participant_id\tage\n" + "".join(f"{name}\t{20 + i}\n" for i, name in enumerate(SUBJECTS))
    )
    sides = names([f"hemi-{side}_{contrast}" for side in "LR" for contrast in CONTRASTS])
    listing = listed(tmp_path, [name.replace("nii.gz", "func.gii") for name in sides])
    assert len(images(listing)) == len(listing.others["age"]) == len(WANTED)
    assert str(tmp_path / "participants.tsv") in listing.files()
