from cogstruct import archive
from cogstruct.run.inputs import fit_inputs
from cogstruct.run.job import step
from cogstruct.stats.concept_prediction import fold_scores

with step() as job:
    (design, stack, search), model, fold = fit_inputs(job), job.wildcards.model, job.wildcards.fold
    archive.save(job.output[0], list(fold_scores(model, design, stack, fold, search)))
