import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.svm import SVC

from cogstruct.audit.inspection import audit
from cogstruct.data.simulated import Brain, build, simulate
from cogstruct.data.source import Source
from toy_maps import read_volume, refusal

TINY = {"tasks": 4, "subjects": 8, "voxel_size": 8}


def test_the_files_pass_the_audit_and_hold_the_study_in_memory(tmp_path):
    build(tmp_path, seed=3, options=TINY)
    truth = simulate(3, **TINY)
    study = audit(Source(maps=str(tmp_path / "maps.tsv"), ontology=str(tmp_path / "ontology.tsv")))
    assert study.notes == []
    for i, row in enumerate(study.table["row"]):
        np.testing.assert_array_equal(study.maps.read(i).data[truth.mask], truth.values[row])
        assert study.table["label"][i] == truth.labels[row]
    planted = read_volume(tmp_path / "concepts.nii.gz", volume=1).data
    np.testing.assert_allclose(planted[truth.mask], truth.concept_maps[1], atol=2e-4)


def test_the_seed_decides_the_maps():
    first, again, other = (simulate(seed, **TINY).values for seed in (0, 0, 1))
    assert (first == again).all() and (first != other).any()


@pytest.mark.parametrize("tasks", [4, 8, 17, 40])
def test_concepts_are_mixed_shared_and_identifiable(tasks):
    ontology = simulate(tasks=tasks, subjects=1, voxel_size=20).ontology
    assert len(ontology.drop_duplicates()) == tasks
    assert ontology.sum(axis=1).min() >= 2 and ontology.sum(axis=0).min() >= 2
    assert np.linalg.matrix_rank(ontology) == ontology.shape[1]


def test_the_ontology_leads_from_the_maps_to_the_planted_concepts():
    study = simulate(voxel_size=8)
    design = study.ontology.loc[study.labels].to_numpy(float)
    estimates = np.linalg.lstsq(design, study.values)[0]
    likeness = np.corrcoef(estimates, study.concept_maps)[:6, 6:]
    assert likeness.diagonal().min() > 2 * likeness[~np.eye(6, dtype=bool)].max()


def test_it_can_take_the_size_of_the_papers_data():
    study = simulate(maps=289, tasks=17, subjects=157, voxel_size=20)
    assert (len(study.values), len(set(study.labels)), len(set(study.subjects))) == (289, 17, 157)
    assert Brain(2).mask.shape == (91, 109, 91)


def test_it_is_about_as_hard_as_real_data():
    study = simulate(voxel_size=8)
    gram = study.values @ study.values.T / study.values.shape[1]
    svm = SVC(kernel="precomputed", C=10)
    scores = cross_val_score(svm, gram, study.labels, groups=study.subjects, cv=GroupKFold(5))
    assert 0.65 < scores.mean() < 0.9


@pytest.mark.parametrize(
    "options", [{"people": 3}, {"concepts": 2}, {"concepts": 3, "tasks": 5}, {"maps": 5}]
)
def test_impossible_designs_are_refused(options):
    assert refusal(simulate, **options)
