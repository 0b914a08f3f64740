"""A default fit of the concept model against one of MedLDA, on the simulated study at 8 mm."""

from benchmarks.timing import show, timed
from cogstruct import ConceptModel, Discretizer, MedLDA
from cogstruct.data.simulated import simulate

study = simulate(0, tasks=24, voxel_size=8)
concept, medlda = ConceptModel(12, study.mask, random_state=0), MedLDA(12, random_state=0)
ours, _ = timed(lambda: concept.fit(study.values, study.labels, study.subjects), 3)
peer, _ = timed(lambda: medlda.fit(Discretizer().fit_transform(study.values), study.labels), 3)
note = f"{ours:.2f} s against {peer:.2f} s"
show("ConceptModel, K=12, 720 maps", "MedLDA, K=12", peer / ours, note=note)
