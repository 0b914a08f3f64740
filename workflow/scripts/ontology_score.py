from cogstruct import archive
from cogstruct.run.job import step
from cogstruct.stats.ontology_score import ontology_table
from cogstruct.tables import write_table

with step() as job:
    means = dict(archive.load(file, "class_means") for file in job.input.recoveries)
    ontology = archive.load(job.input.ontology).to_numpy()
    write_table(job.output[0], ontology_table(means, ontology, **job.params[0]))
