from cogstruct import archive
from cogstruct.run.job import step
from cogstruct.stats.names import match_table, name_table
from cogstruct.tables import write_table

with step() as job:
    refits = [archive.load(file, "maps") for file in job.input.refits]
    write_table(job.output.names, name_table(refits))
    if job.input.ontology:
        write_table(job.output.matches, match_table(archive.load(job.input.ontology)))
