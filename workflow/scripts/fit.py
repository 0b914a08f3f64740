from cogstruct import archive
from cogstruct.evaluation.design import Design
from cogstruct.evaluation.fold_fit import FoldFit
from cogstruct.run.handover import with_ontology
from cogstruct.run.job import progress, step
from cogstruct.space.stack import chosen_stack

with step() as job:
    model, fold = job.wildcards.model, job.wildcards.fold
    design, stack = Design.load(job.input.design), chosen_stack(job.input.stacks, job.input.sweep)
    settings = with_ontology(job.params[0], job.input.get("ontology"))
    starts = archive.load(job.input.starts) if job.input.get("starts") else {}
    say = progress(f"{model}, fold {fold}, topic counts done")
    trials = FoldFit(design, stack, fold, progress=say, **settings).trials(model, starts)
    place = {"model": model, "fold": fold, "voxel_size": stack.voxel_size}
    archive.save(job.output[0], [place | trial for trial in trials])
