from cogstruct import archive
from cogstruct.evaluation.design import Design
from cogstruct.evaluation.voxel_size import sweep
from cogstruct.run.job import step
from cogstruct.space.stack import read_stacks

with step() as job:
    design, stacks = Design.load(job.input.design), read_stacks(job.input.stacks)
    archive.save(job.output[0], sweep(design, stacks, job.wildcards.split, **job.params[0]))
