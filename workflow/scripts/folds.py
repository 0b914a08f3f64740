from cogstruct import archive
from cogstruct.run.job import step
from cogstruct.validation.design import Design
from cogstruct.validation.design_checks import checked
from cogstruct.validation.protocol import PROTOCOLS

with step() as job:
    design, protocol = Design.of(archive.load(job.input.study)), PROTOCOLS[job.params.protocol]
    design = design.with_positive(job.params[0]["positive"])
    design = checked(protocol.with_folds(design, job.params.folds, job.params.seed))
    archive.save(job.output[0], design)
