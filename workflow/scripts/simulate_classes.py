from cogstruct import archive
from cogstruct.run.job import progress, step
from cogstruct.stats.class_simulation import compare_methods

with step() as job:
    say = progress(f"Simulation at N = {job.wildcards.n}, repeats done")
    archive.save(
        job.output[0], compare_methods(int(job.wildcards.n), progress=say, **job.params[0])
    )
