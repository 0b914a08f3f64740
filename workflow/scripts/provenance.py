import json

from cogstruct.data.study import Study
from cogstruct.files import atomic
from cogstruct.run.job import step
from cogstruct.run.provenance import provenance
from cogstruct.space.stack import resampler_used

with step() as job, atomic(job.output[0]) as draft:
    study, resampler = Study.load(job.input.study), resampler_used(job.input.stacks)
    draft.write_text(json.dumps(provenance(job.params[0]["config"], study, resampler), indent=1))
