import os
import sys
from pathlib import Path

ROOT = Path(workflow.basedir)
SCRIPTS = ROOT / "workflow/scripts"

# The package beside the scripts wins over an installed one, here and in every job.
sys.path.insert(0, str(SCRIPTS))
os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [str(SCRIPTS), os.getenv("PYTHONPATH")])))

from cogstruct.registry import MODELS
from cogstruct.run import costs
from cogstruct.run.config import as_typed, resolve
from cogstruct.run.imports import source_digest
from cogstruct.run.job import plain_errors, tell
from cogstruct.run.outdir import check_outdir, claim_outdir, set_aside, without_braces
from cogstruct.run.plan import Plan, fingerprint
from cogstruct.run.records import judge_by_records

judge_by_records(workflow)

with plain_errors():
    TYPED = as_typed(
        [ROOT / "config.yaml", *workflow.config_settings.configfiles],
        workflow.config_settings.config_args,
    )
    PLAN = Plan(resolve(config, ROOT / "workflow/schemas/config.schema.yaml", TYPED))
    check_outdir(PLAN)
    OUTDIR = without_braces(PLAN.outdir)

SETTINGS = PLAN.config
# Checked by the audit, but not among its params: a change in these needs no new resampling.
config["also_audited"] = {key: PLAN.source[key] for key in ("ontology", "folds")}
config["atlas_audited"] = {key: SETTINGS[key] for key in ("atlas", "atlas_labels")}
ENVIRONMENT = str(ROOT / "envs/cogstruct.yaml")
FOLDS = [str(fold + 1) for fold in range(SETTINGS["folds"])]
TOPIC_MODELS = [name for name in PLAN.models if MODELS[name].topics]
# A model that was trained on the ontology is not scored on recovering it.
RECOVERING = [name for name in TOPIC_MODELS if PLAN.has_ontology and not MODELS[name].uses_ontology]
NAMES_CONCEPTS = (
    "concept" in PLAN.models and PLAN.has_ontology and SETTINGS["concept"]["concept_target"]
)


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
    return lambda wildcards: code(script, f"cogstruct.{MODELS[wildcards.model].module}")


def fixed(**values):
    """Params that Snakemake must not search for wildcards, since they may hold users' text."""
    return lambda wildcards: values


def settings(*keys, **more):
    """A step gets only its own part of the config, so that other changes leave it alone."""
    return fixed(**{key: SETTINGS[key] for key in keys}, **more)


def model_settings(*keys):
    def of(wildcards):
        topics = MODELS[wildcards.model].topics
        chosen = [key for key in keys if topics or key not in ("n_topics", "c_grid", "restarts")]
        more = {"literal": PLAN.literal, "options": SETTINGS.get(wildcards.model, {})}
        if "n_topics" in chosen:
            more["own_counts"] = "n_topics" in SETTINGS["from_preset"]
        return settings(*chosen, **more)(wildcards)

    return of


def model_inputs(wildcards):
    model, files = MODELS[wildcards.model], {}
    if model.from_lda and "fold" in wildcards.keys():
        files["starts"] = out(f"work/starts/{wildcards.fold}.npz")
    if model.uses_ontology and PLAN.has_ontology:
        files["ontology"] = out("work/ontology.npz")
    return files


def fold_inputs(split):
    return {
        "design": out("work/design.npz"),
        "stacks": out("work/stacks"),
        "sweep": out(f"work/sweeps/{split}.npz"),
    }


def result_files():
    """What figures and page may show: this run's results, and none left by an earlier one."""
    producers = [rules.audit, rules.scores, rules.permutation, rules.brain_maps]
    producers += only_if(RECOVERING, [rules.ontology_score])
    producers += only_if(NAMES_CONCEPTS, [rules.concept_prediction])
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


def fit_resources(wildcards):
    """Copies of the maps, and minutes per megabyte of them."""
    if wildcards.model == "bsl":
        return costs.bsl_copies(PLAN), 5 * costs.bsl_minutes(PLAN) / costs.megabytes_of_maps(PLAN)
    return 20, costs.search_size(PLAN)


def fit_memory(wildcards, attempt):
    return costs.memory_mb(PLAN, fit_resources(wildcards)[0], attempt)


def fit_minutes(wildcards, attempt):
    return costs.minutes(PLAN, fit_resources(wildcards)[1], attempt)


def begin_run():
    global LOCK
    with plain_errors():
        LOCK = claim_outdir(PLAN)
    if {job.rule.name for job in workflow.dag.needrun_jobs()} & {"audit", "ontology", "resample"}:
        for message in set_aside(PLAN):
            tell(message)
    for warning in costs.warnings(PLAN):
        tell(warning)


def end_run():
    if Path(out("report.html")).exists():
        tell(f"\nThe report is at {PLAN.outdir.resolve() / 'report.html'}")
