from cogstruct import archive
from cogstruct.data.stack import read_stacks
from cogstruct.run.job import step
from cogstruct.stats.evidence import weigh_evidence
from cogstruct.tables import write_table

with step() as job:
    design, stacks = archive.load(job.input.design), read_stacks(job.input.stacks)
    tests, significant = weigh_evidence(design, stacks, **job.params[0])
    write_table(job.output.table, tests)
    archive.save(job.output.significant, significant)
