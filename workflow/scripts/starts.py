from cogstruct import archive
from cogstruct.evaluation.design import Design
from cogstruct.evaluation.fold_fit import FoldFit
from cogstruct.run.job import progress, step
from cogstruct.space.stack import chosen_stack

with step() as job:
    design, stack = Design.load(job.input.design), chosen_stack(job.input.stacks, job.input.sweep)
    say = progress(f"LDA starts, fold {job.wildcards.fold}, topic counts done")
    fold = FoldFit(design, stack, job.wildcards.fold, progress=say, **job.params[0])
    archive.save(job.output[0], fold.starts())
