from cogstruct.data.atlas import read_atlas
from cogstruct.data.audit import audit
from cogstruct.data.source import Source
from cogstruct.run.job import step, tell
from cogstruct.tables import write_table

with step() as job:
    read_atlas(**job.config["atlas_audited"])
    study = audit(Source(**job.params[0] | job.config["also_audited"]))
    for note in study.notes:
        tell(note)
    write_table(job.output.inputs, study.inputs)
    study.save(job.output.study)
