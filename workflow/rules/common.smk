import os
import sys
from pathlib import Path

SCRIPTS = ROOT / "workflow/scripts"

# The package beside the scripts wins over an installed one, here and in every job.
sys.path.insert(0, str(SCRIPTS))
os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [str(SCRIPTS), os.getenv("PYTHONPATH")])))

from cogstruct.config.workflow import Config, as_typed
from cogstruct.models.registry import MODELS, PLAINEST, starter, sweep_models
from cogstruct.run import costs
from cogstruct.run.hooks import attach
from cogstruct.run.imports import source_digest
from cogstruct.run.job import plain_errors
from cogstruct.run.outdir import check_outdir, without_braces
from cogstruct.run.plan import Plan, fingerprint

with plain_errors():
    TYPED = {}
    if workflow.modifier.is_main_snakefile():  # else the command line speaks to the caller
        GIVEN = workflow.config_settings
        TYPED = as_typed([ROOT / "config.yaml", *GIVEN.configfiles], GIVEN.config_args)
    CONFIG = Config.read(config, TYPED)
    PLAN = Plan(CONFIG)
    check_outdir(PLAN)
    attach(workflow, PLAN, SCRIPTS)
    OUTDIR = without_braces(PLAN.outdir)

# As params, these would rerun the audit and all after it. A copy, since a caller may share its own.
config = config | {"only_checked": {key: PLAN.source[key] for key in PLAN.only_checked}}
ENVIRONMENT = str(ROOT / "envs/cogstruct.yaml")
FOLDS = [str(fold + 1) for fold in range(PLAN.n_folds)]
TRAINED_ON_ONTOLOGY = PLAN.having("uses_ontology") if PLAN.has_ontology else []
NAMING = [name for name in TRAINED_ON_ONTOLOGY if CONFIG.options(name).get("concept_target")]
SWEEPING = [module for name in sweep_models(PLAN.outcome) for module in MODELS[name].modules]
# A model that was trained on the ontology is not scored on recovering it.
RECOVERING = [
    m for m in PLAN.having("topics") if PLAN.has_ontology and m not in TRAINED_ON_ONTOLOGY
]


wildcard_constraints:
    model="|".join(MODELS),
    fold=r"\d+",
    split=r"\d+|all",


def out(name):
    return os.path.join(OUTDIR, name)


def each(pattern, **wildcards):
    return [out(name) for name in expand(pattern, **wildcards)]


def tables(*names):
    return {name: out(f"tables/{name}.tsv") for name in names}


def only_if(condition, files):
    return files if condition else {} if isinstance(files, dict) else []


def code(script, *modules, folder=None):
    """Snakemake sees a script change, but not a change in what it imports."""
    return source_digest(SCRIPTS / script, *modules, folder=folder)


def model_code(script):
    return lambda wildcards: code(script, *MODELS[wildcards.model].modules)


def fixed(**values):
    """Params that Snakemake must not search for wildcards, since they may hold users' text."""
    return lambda wildcards: values


def settings(*keys, **more):
    """A step gets only its own part of the config, so that other changes leave it alone."""
    return fixed(**CONFIG.model_dump(include=set(keys)), **more)


def search(*without):
    """What the fits of the job's model depend on."""

    def of(wildcards):
        given = CONFIG.search(wildcards.model) | {"options": CONFIG.options(wildcards.model)}
        return {key: value for key, value in given.items() if key not in without}

    return of


def model_inputs(wildcards):
    files = {}
    if wildcards.model in TRAINED_ON_ONTOLOGY:
        files["training_ontology"] = out("work/ontology.npz")
    if MODELS[wildcards.model].starts and "fold" in wildcards.keys():
        files["starts"] = out(f"work/starts/{starter(wildcards.model)}-{wildcards.fold}.npz")
    return files


def fold_inputs(split):
    return {
        "design": out("work/design.npz"),
        "stacks": out("work/stacks"),
        "sweep": out(f"work/sweeps/{split}.npz"),
    }


def result_files():
    """What figures and page may show: this run's results, and none left by an earlier one."""
    producers = [rules.audit, rules.scores, rules.permutation, rules.brain_maps, rules.names]
    producers += only_if(CONFIG.across, [rules.transfer])
    producers += only_if(CONFIG.test, [rules.score_test_set])
    producers += only_if(RECOVERING, [rules.ontology_score])
    producers += only_if(NAMING, [rules.concept_prediction])
    files = [str(file) for producer in producers for file in producer.output]
    return {
        "tables": [file for file in files if file.endswith(".tsv")],
        "maps": out("maps"),
        "provenance": out("provenance.json"),
    }


def shown(path, caption, category, **more):
    """Marks an output for snakemake --report."""
    return report(path, caption=f"../captions/{caption}.rst", category=category, **more)


def memory(copies):
    return lambda wildcards, attempt: costs.memory_mb(PLAN, copies, attempt)


def minutes(per_megabyte):
    return lambda wildcards, attempt: costs.minutes(PLAN, per_megabyte, attempt)


def fit_minutes(wildcards, attempt):
    return costs.minutes(PLAN, costs.fit_minutes_per_megabyte(PLAN, wildcards.model), attempt)
