from dataclasses import replace

from cogstruct import archive
from cogstruct.run.inputs import fit_inputs
from cogstruct.run.job import step
from cogstruct.stats.refit import recover_concepts
from cogstruct.validation.selection import overall_choice

with step() as job:
    model, n_concepts = job.wildcards.model, archive.load(job.input.ontology).shape[1]
    choice = overall_choice([archive.load(file) for file in job.input.trials], near=n_concepts)
    means, fit = recover_concepts(model, *fit_inputs(job), replace(choice, n_topics=n_concepts))
    archive.save(job.output[0], {"class_means": (model, means), "fit": fit})
