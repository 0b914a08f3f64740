from cogstruct import archive
from cogstruct.run.inputs import fit_inputs
from cogstruct.run.job import step
from cogstruct.stats.refit import refit
from cogstruct.validation.selection import overall_choice

with step() as job:
    choice = overall_choice([archive.load(file) for file in job.input.trials])
    standard = archive.load(job.input.study).standard
    decoder, maps, fit = refit(job.wildcards.model, *fit_inputs(job), choice, standard)
    decoder.save(job.output.model)
    archive.save(job.output.description, {"maps": maps, "fit": fit})
