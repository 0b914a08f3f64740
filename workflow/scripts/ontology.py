from cogstruct import archive
from cogstruct.audit.study import Study
from cogstruct.data.ontology import read_ontology
from cogstruct.run.job import step

with step() as job:
    study: Study = archive.load(job.input.study)
    archive.save(job.output[0], read_ontology(job.params[0]["file"], study.table["label"]))
