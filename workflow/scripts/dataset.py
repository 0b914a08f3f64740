from importlib import import_module

from cogstruct.data.datasets import find_dataset
from cogstruct.files import atomic
from cogstruct.run.job import step

with step() as job, atomic(job.output[0], folder=True) as folder:
    name, seed, size = (job.params[0].get(key) for key in ("dataset", "seed", "demo"))
    options = {key: value for key, value in (size or {}).items() if value is not None}
    import_module(find_dataset(name).module).build(folder, name=name, seed=seed, options=options)
