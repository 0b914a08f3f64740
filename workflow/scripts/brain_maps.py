from cogstruct import archive
from cogstruct.data.atlas import read_atlas
from cogstruct.data.study import Study
from cogstruct.evaluation.brain_maps import cluster_table, index_table, peak_table, write_maps
from cogstruct.evaluation.loadings import loading_table, proportion_table
from cogstruct.files import atomic
from cogstruct.run.handover import load_ontology
from cogstruct.run.job import step
from cogstruct.tables import write_table

with step() as job:
    study = Study.load(job.input.study)
    map_sets = [archive.load(file) for file in [*job.input.refits, job.input.significant]]
    write_table(job.output.maps, index_table(map_sets))
    atlas = read_atlas(**job.params[0])
    write_table(job.output.peaks, peak_table(map_sets, atlas))
    for found in map_sets:
        if found["model"] == "bsl":
            write_table(job.output.clusters, cluster_table(found, atlas))
    if topic_sets := [found for found in map_sets if "proportions" in found]:
        ontology = load_ontology(job.input.ontology) if job.input.ontology else None
        labels = study.table["label"].to_numpy(str)
        write_table(job.output.proportions, proportion_table(topic_sets, study.table))
        write_table(job.output.loadings, loading_table(topic_sets, labels, ontology))
    with atomic(job.output.folder, folder=True) as folder:
        write_maps(folder, map_sets, study.feature_names)
