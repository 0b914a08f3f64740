from cogstruct import archive
from cogstruct.run.job import step
from cogstruct.stats.concept_prediction import concept_table
from cogstruct.tables import write_table

with step() as job:
    write_table(
        job.output[0], concept_table([row for file in job.input for row in archive.load(file)])
    )
