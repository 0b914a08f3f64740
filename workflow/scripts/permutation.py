import pandas as pd

from cogstruct import archive
from cogstruct.data.study import Study
from cogstruct.evaluation.design import Design
from cogstruct.evaluation.evidence import weigh_evidence
from cogstruct.run.job import step
from cogstruct.space.stack import read_stacks
from cogstruct.tables import write_table

with step() as job:
    design, stacks = Design.load(job.input.design), read_stacks(job.input.stacks)
    evidence = weigh_evidence(design, stacks, Study.load(job.input.study), **job.params[0])
    write_table(job.output.table, pd.DataFrame(evidence.pop("tests")))
    archive.save(job.output.significant, evidence)
