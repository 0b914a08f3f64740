from cogstruct import archive
from cogstruct.data.study import Study
from cogstruct.evaluation.concept_prediction import fold_scores
from cogstruct.evaluation.design import Design
from cogstruct.run.handover import with_ontology
from cogstruct.run.job import step
from cogstruct.space.stack import chosen_stack

with step() as job:
    design, stack = Design.load(job.input.design), chosen_stack(job.input.stacks, job.input.sweep)
    table = Study.load(job.input.study).table
    tasks = table["task"].to_numpy(str) if "task" in table else None
    settings = with_ontology(job.params[0], job.input.ontology)
    archive.save(
        job.output[0], list(fold_scores(design, stack, job.wildcards.fold, tasks, **settings))
    )
