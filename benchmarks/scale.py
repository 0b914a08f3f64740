"""LDA and the concept model on 20,000 simulated maps at 8 mm: time, and the process's peak."""

import resource

from benchmarks.timing import timed
from cogstruct import LDA, ConceptModel, Discretizer
from cogstruct.data.simulated import simulate

study = simulate(0, subjects=870, tasks=23, maps=20_000, voxel_size=8)
fits = {
    "ConceptModel": lambda: ConceptModel(12, study.mask).fit(study.values, study.labels),
    "LDA": lambda: LDA(20).fit(Discretizer().fit_transform(study.values)),
}
for name, fit in fits.items():
    seconds, model = timed(fit)
    assert model.converged_
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # kB on Linux
    print(f"{name}, {study.values.shape}: {seconds:.0f} s; peak so far {peak:.1f} GB", flush=True)
