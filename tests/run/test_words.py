import subprocess
import sys

import pytest

from cogstruct.run.words import for_snakemake, wants_detail
from toy_maps import ToyStudy


def cogstruct(*words):
    command = [sys.executable, "-m", "cogstruct", *words]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("maps=a.tsv", "--cores all --config maps=a.tsv"),
        ("-c2 maps=a.tsv -n label=x", "-c2 -n --config maps=a.tsv label=x"),
        ("--cores 2 --config maps=a.tsv seed=1", "--cores 2 --config maps=a.tsv seed=1"),
        (
            "--default-resources maps=a folds=2",
            "--default-resources --cores all --config maps=a folds=2",
        ),
        ("-c1 --config=maps=a seed=1", "-c1 --config maps=a seed=1"),
        ("maps=a -j 9 --config seed=1", "-j 9 --config maps=a seed=1"),
        (
            "maps=a --profile p --resources mem_mb=9",
            "--profile p --resources mem_mb=9 --config maps=a",
        ),
        (
            "maps=a --set-threads folds=2 -c 1 -- all",
            "--set-threads folds=2 -c 1 --config maps=a -- all",
        ),
    ],
)
def test_settings_reach_config_and_snakemakes_flags_keep_theirs(typed, meant):
    assert for_snakemake(typed.split()) == meant.split()


def test_snakemakes_own_account_can_be_asked_for():
    assert all(wants_detail([flag]) for flag in ("--verbose", "-p", "-np", "--quiet"))
    assert not wants_detail(["--cores", "2", "--profile", "p", "maps=a"])


def test_the_help_is_one_screen_about_maps():
    lines = cogstruct("run", "--help").stdout.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    assert "maps=TABLE" in lines[0]


def test_check_takes_the_words_of_a_run_and_its_own_options_alike(tmp_path):
    toy = ToyStudy(tmp_path)
    toy.table = toy.table.rename(columns={"label": "kind"})
    table, only = toy.source().maps, "{subject: [s0, s1, s2, s3]}"
    words = [f"maps={table}", "label=kind", "folds=3", f"only={only}", "models=[svm,bsl]"]
    output = cogstruct("check", *words).stdout
    assert "8 maps of 4 subjects" in output
    assert (
        cogstruct("check", table, "--label", "kind", "--folds", "3", "--only", only).stdout
        == output
    )
    assert "Did you mean label?" in cogstruct("check", table, "lable=kind").stderr
    assert (
        "nonsense" in cogstruct("check", table, "label=kind", "folds=3", "models=nonsense").stderr
    )
