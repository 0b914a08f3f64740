from cogstruct import archive
from cogstruct.audit.study import Study
from cogstruct.data.atlas import atlas_for
from cogstruct.data.stack import read_detail, read_stacks
from cogstruct.files import atomic
from cogstruct.models.registry import MODELS
from cogstruct.run.job import step
from cogstruct.stats.brain_maps import cluster_table, index_table, peak_table, write_maps
from cogstruct.stats.detail import Detail
from cogstruct.stats.evidence import fixed_view
from cogstruct.stats.loadings import loading_table, map_loading_table, proportion_table
from cogstruct.stats.map_set import MapSet
from cogstruct.stats.permutation import has_signal
from cogstruct.tables import read_table, write_table

with step() as job:
    refits: list[MapSet] = [archive.load(file, "maps") for file in job.input.refits]
    view = fixed_view(archive.load(job.input.design), read_stacks(job.input.stacks))
    summed = Detail(view, read_detail(job.input.stacks)).summed(refits, as_learned=True)
    map_sets = [*summed, *archive.load(job.input.unfitted)]
    atlas = atlas_for(view.space.in_mni, **job.params[0])
    write_table(job.output.maps, index_table(map_sets, has_signal(read_table(job.input.tests))))
    write_table(job.output.peaks, peak_table(map_sets, atlas))
    if found := next((found for found in refits if MODELS[found.model].regions), None):
        write_table(job.output.clusters, cluster_table(found, atlas))
    if topic_sets := [found for found in refits if found.proportions is not None]:
        study: Study = archive.load(job.input.study)
        ontology = archive.load(job.input.ontology) if job.input.ontology else None
        labels = study.table["label"].to_numpy(str)
        write_table(job.output.proportions, proportion_table(topic_sets, study.table))
        write_table(job.output.map_loadings, map_loading_table(topic_sets, study.table))
        write_table(job.output.loadings, loading_table(topic_sets, labels, ontology))
    with atomic(job.output.folder, folder=True) as folder:
        write_maps(folder, map_sets)
