from cogstruct.data.ontology import read_ontology
from cogstruct.data.study import Study
from cogstruct.run.handover import save_ontology
from cogstruct.run.job import step

with step() as job:
    labels = Study.load(job.input.study).table["label"]
    save_ontology(job.output[0], read_ontology(job.params[0]["file"], labels))
