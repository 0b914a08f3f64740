from cogstruct import archive
from cogstruct.data.study import Study
from cogstruct.evaluation.design import Design
from cogstruct.run.job import step

with step() as job:
    archive.save(job.output[0], vars(Design.of(Study.load(job.input.study), **job.params[0])))
