import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
import yaml

from cogstruct.config.workflow import Config, as_typed
from cogstruct.run import costs
from cogstruct.run.outdir import check_outdir, claim_outdir
from cogstruct.run.plan import Plan
from projects import ROOT, labelled_study
from toy_maps import refusal

DEFAULTS = yaml.safe_load((ROOT / "config.yaml").read_text())


def resolved(**config):
    return Config.read(DEFAULTS | config, {})


def plan(**config):
    return Plan(resolved(**config))


def test_the_config_file_shows_every_key_with_its_default():
    assert Config(maps="m.tsv").model_dump() == DEFAULTS | {"maps": "m.tsv"}


def test_mistyped_keys_and_values_are_all_refused_at_once():
    text = "\n".join(refusal(resolved, voxelsize=8, folds=1, bsl={"smooth": False}))
    assert "Did you mean voxel_size?" in text
    assert "Config key folds" in text
    assert "Config key voxel_size" in refusal(resolved, voxel_size=True)[0]
    assert "bsl.smooth" in text


def test_what_the_command_line_does_to_types_is_undone():
    config = resolved(n_topics=["8", "4"], models="lda,svm", c_grid=1, label=2020).model_dump()
    assert config["n_topics"] == [4, 8]
    assert config["models"] == ["lda", "svm"]
    assert (config["c_grid"], config["label"]) == ([1.0], "2020")


def test_names_keep_their_zeros_and_spaces(tmp_path):
    (tmp_path / "study.yaml").write_text("label: 010\ncontrast: 2\nmask: null\nseed: 3")
    typed = as_typed([tmp_path / "study.yaml"], ["contrast=0001", "columns=a b:c d,e*"])
    parsed = {"label": 8, "contrast": 1, "seed": 3, "columns": "a b:c d,e*"}
    config = Config.read(DEFAULTS | parsed, typed).model_dump()
    assert [config[key] for key in parsed] == ["010", "0001", 3, ["a b:c d", "e*"]]


def test_a_folder_with_no_such_contrast_is_refused_as_check_does(tmp_path):
    (tmp_path / "sub-01_contrast-0001_stat-z_statmap.nii").touch()
    assert "no map has contrast-typo" in refusal(plan, maps=str(tmp_path), contrast="typo")[0]


def test_a_preset_only_supplies_defaults():
    config = resolved(preset="full", restarts=3).completed()
    assert (config["restarts"], config["n_topics"]) == (3, [20, 40, 60, 80, 100])
    assert len(config["voxel_sizes"]) == 10


def test_models_must_fit_the_outcome():
    assert plan(dataset="demo-regression").models == ["bsl", "ridge", "lasso", "elastic_net"]
    assert "ridge cannot predict" in refusal(plan, models=["ridge"])[0]


def test_a_folder_with_someone_elses_files_or_the_input_is_refused(tmp_path):
    maps = str(labelled_study(tmp_path / "data", "ab"))
    assert "lies where a run" in refusal(check_outdir, plan(maps=maps, outdir=str(tmp_path)))[0]
    assert "holds data" in refusal(check_outdir, plan(outdir=str(tmp_path)))[0]


def test_one_run_at_a_time_writes_to_a_folder(tmp_path):
    lock = claim_outdir(mine := plan(outdir=str(tmp_path)))
    assert "Another run" in refusal(claim_outdir, mine)[0]
    lock.release()
    claim_outdir(mine).release()


@pytest.mark.parametrize("request_for", [costs.memory_mb, costs.minutes])
def test_requests_grow_with_the_data_and_on_retry(request_for):
    small, large = plan(), plan(demo={"maps": 5000})
    assert request_for(large, 10, 1) > 2 * request_for(small, 10, 1)
    assert request_for(small, 10, 2) == pytest.approx(2 * request_for(small, 10, 1), abs=1)


def test_the_conda_pins_are_those_of_the_lock_file():
    locked = re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / "requirements.lock").read_text())
    *pins, by_pip = yaml.safe_load((ROOT / "envs/cogstruct.yaml").read_text())["dependencies"]
    pins = dict(
        re.split("=+", pin.replace("-base", ""))
        for pin in [*pins, *by_pip["pip"]]
        if not pin.startswith(("python=", "pip"))
    )
    assert set(pins.items()) <= set(locked)
    needed = re.search(r"(?s)\ndependencies = \[(.*?)\]", (ROOT / "pyproject.toml").read_text())[1]
    assert set(re.findall(r'"([a-z][\w-]*)', needed)) - set(pins) == {"snakemake"}


def test_every_imported_package_is_declared():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    imported = {
        name.partition(".")[0]
        for file in ROOT.glob("workflow/scripts/**/*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in [getattr(node, "module", node.names[0].name)]
    }
    homes = packages_distributions()
    outside = {
        homes[name][0].lower() for name in imported - {"cogstruct", *sys.stdlib_module_names}
    }
    assert outside <= {re.match(r"[\w-]+", requirement)[0] for requirement in needed}
