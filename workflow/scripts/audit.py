from cogstruct import archive
from cogstruct.audit.inspection import audit
from cogstruct.data.source import Source
from cogstruct.run.job import step, tell
from cogstruct.tables import write_table

with step() as job:
    study = audit(Source(**job.params[0], **job.config["only_checked"]))
    for note in study.notes:
        tell(note)
    write_table(job.output.inputs, study.inputs)
    archive.save(job.output.study, study)
