from cogstruct import archive
from cogstruct.run.inputs import fit_inputs
from cogstruct.run.job import progress, step
from cogstruct.validation.tuning import Tuning

with step() as job:
    (design, stack, search), model, fold = fit_inputs(job), job.wildcards.model, job.wildcards.fold
    say = progress(f"Starts of {model}, fold {fold}, topic counts done")
    archive.save(job.output[0], Tuning(design, stack, fold, search, say).starts(model))
