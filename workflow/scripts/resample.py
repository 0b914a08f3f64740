from cogstruct.data.study import Study
from cogstruct.files import atomic
from cogstruct.run.job import progress, step
from cogstruct.space.stack import write_stacks

with step() as job, atomic(job.output[0], folder=True) as folder:
    study, say = Study.load(job.input.study), progress("Maps resampled")
    write_stacks(study, folder, threads=job.threads, progress=say, **job.params[0])
