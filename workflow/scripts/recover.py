from cogstruct import archive
from cogstruct.evaluation.design import Design
from cogstruct.evaluation.refit import recover_concepts
from cogstruct.evaluation.selection import gather, overall_choice
from cogstruct.run.handover import load_ontology
from cogstruct.run.job import step
from cogstruct.space.stack import chosen_stack

with step() as job:
    design, stack = Design.load(job.input.design), chosen_stack(job.input.stacks, job.input.sweep)
    n_concepts = load_ontology(job.input.ontology).shape[1]
    choice = overall_choice(gather(job.input.trials, job.params[0]["literal"]), near=n_concepts)
    choice["n_topics"] = n_concepts
    found = recover_concepts(job.wildcards.model, design, stack, choice, **job.params[0])
    archive.save(job.output[0], found)
