"""The manual's Python examples run, on a simulated study in the places that they name."""

import re
import shutil
from pkgutil import resolve_name

import pandas as pd
import pytest
from sklearn import config_context

from cogstruct.data.simulated import build, simulate
from projects import ROOT
from saved_models import FIXTURES

SIZE = {"subjects": 9, "tasks": 4, "concepts": 4, "voxel_size": 12}
PAGES = sorted([*ROOT.glob("docs/*.md"), ROOT / "README.md"])


def examples(page):
    return re.findall(r"(?s)```python\n(.*?)```", page.read_text())


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    build(study := folder / "study", seed=0, options=SIZE)
    table = pd.read_csv(study / "maps.tsv", sep="\t")
    table["age"] = 20 + pd.factorize(table["subject"])[0]
    table.to_csv(study / "maps.tsv", sep="\t", index=False)
    ontology = simulate(0, **SIZE).ontology.rename_axis("label")
    ontology.to_csv(study / "ontology.tsv", sep="\t")
    shutil.copy(study / table["image"][0], folder / "new.nii.gz")
    shutil.copy(folder / "new.nii.gz", folder / "contrast.nii.gz")
    (models := folder / "results/study/models").mkdir(parents=True)
    shutil.copy(FIXTURES / "format-1/bsl-label.npz", models / "bsl.npz")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delattr("cogstruct.models.concepts.model.kindred_maps")  # so nothing can be guessed
        yield folder


@pytest.fixture(scope="module")
def arrays():
    exec(examples(ROOT / "docs/python.md")[-1], names := {})
    return names


@pytest.mark.parametrize("routing", [False, True])
def test_the_python_page_goes_from_images_to_a_picture_and_scores(folder, routing):
    first, *others = examples(ROOT / "docs/python.md")
    assert len(first.splitlines()) <= 10
    with config_context(enable_metadata_routing=routing):
        exec(first, names := {})
        for example in others:
            exec(example, names)
            assert names.pop("scores").mean() > 0.5
    assert (folder / "topic.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    "page", [p for p in PAGES if examples(p) and p.stem != "python"], ids=lambda page: page.stem
)
def test_each_other_page_runs_on_the_arrays_of_that_one(page, arrays):
    for example in examples(page):
        exec(example, dict(arrays))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_dotted_name_and_linked_file_exists(page):
    for name in re.findall(r"`(cogstruct(?:\.\w+)+)", page.read_text()):
        assert resolve_name(name)
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link
