from cogstruct import archive
from cogstruct.evaluation.ontology_score import ontology_table
from cogstruct.run.handover import load_ontology
from cogstruct.run.job import step
from cogstruct.tables import write_table

with step() as job:
    recoveries = map(archive.load, job.input.recoveries)
    means = {found["fit"]["model"]: found["class_means"] for found in recoveries}
    ontology = load_ontology(job.input.ontology).to_numpy()
    write_table(job.output[0], ontology_table(means, ontology, **job.params[0]))
