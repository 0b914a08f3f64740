from cogstruct import archive
from cogstruct.data.study import Study
from cogstruct.evaluation.design import Design
from cogstruct.evaluation.refit import refit
from cogstruct.evaluation.selection import gather, overall_choice
from cogstruct.run.handover import with_ontology
from cogstruct.run.job import step
from cogstruct.space.stack import chosen_stack

with step() as job:
    design, stack = Design.load(job.input.design), chosen_stack(job.input.stacks, job.input.sweep)
    settings = with_ontology(job.params[0], job.input.get("ontology"))
    choice = overall_choice(gather(job.input.trials, settings["literal"]))
    study = Study.load(job.input.study)
    decoder, description = refit(job.wildcards.model, study, design, stack, choice, **settings)
    decoder.save(job.output.model)
    archive.save(job.output.description, description)
