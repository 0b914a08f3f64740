from pathlib import Path

from cogstruct.files import atomic
from cogstruct.report.figures import draw_all
from cogstruct.report.page import render
from cogstruct.report.results import Results
from cogstruct.report.story import summary
from cogstruct.run.job import step
from cogstruct.tables import drop_others

with step() as job, atomic(job.output[0]) as draft:
    results = Results(job.input.tables, job.input.maps, job.input.provenance)
    with atomic(job.output.figures, folder=True) as folder:
        draw_all(results, folder)
    draft.write_text(render(results, Path(job.output.figures)), encoding="utf-8")
    with atomic(job.output.findings) as text:
        text.write_text("\n".join(summary(results)) + "\n", encoding="utf-8")
    drop_others(job.input.tables)
