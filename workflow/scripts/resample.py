from cogstruct import archive
from cogstruct.audit.study import Study
from cogstruct.files import atomic
from cogstruct.run.job import progress, step

with step() as job, atomic(job.output[0], folder=True) as folder:
    study: Study = archive.load(job.input.study)
    say = progress("Maps resampled")
    study.maps.write_stacks(folder, detail=True, threads=job.threads, progress=say, **job.params[0])
