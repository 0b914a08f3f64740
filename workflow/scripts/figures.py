from cogstruct.files import atomic
from cogstruct.report.figures import draw_all
from cogstruct.report.results import Results
from cogstruct.run.job import step

with step() as job, atomic(job.output[0], folder=True) as folder:
    draw_all(Results(job.input.tables, job.input.maps, job.input.provenance), folder)
