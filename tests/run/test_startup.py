"""The short commands start without the libraries that take a second to import."""

import subprocess
import sys

import pytest

from cogstruct.decoder.file import FORMAT_VERSION
from saved_models import FIXTURES
from toy_maps import ToyStudy, save, toy_map

SLOW = {"sklearn", "nilearn", "scipy.stats", "matplotlib", "snakemake"}


def imported(*words):
    command = [sys.executable, "-X", "importtime", *map(str, words)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    names = {line.rpartition("|")[2].strip() for line in lines}
    assert "numpy" in names
    return {slow for slow in SLOW for name in names if f"{name}.".startswith(f"{slow}.")}


@pytest.mark.parametrize("command", ["name", "decode", "check"])
def test_a_command_imports_no_slow_library(command, tmp_path):
    model = FIXTURES / f"format-{FORMAT_VERSION}/masked/bsl.npz"
    image = save(tmp_path / "new.nii", toy_map(0))
    table = ToyStudy(tmp_path / "study").source().maps
    given = {"name": [image], "decode": [model, image], "check": [table, "folds=2"]}[command]
    assert not imported("-m", "cogstruct", command, *given)


def test_nor_does_opening_a_model_of_any_format():
    program = "import sys, cogstruct.decoder.file as file; [*map(file.read, sys.argv[1:])]"
    assert not imported("-c", program, *FIXTURES.glob("format-*/*/*.npz"))
