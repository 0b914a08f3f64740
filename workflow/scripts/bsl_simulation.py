import pandas as pd

from cogstruct import archive
from cogstruct.files import atomic
from cogstruct.report.simulation import draw_simulation
from cogstruct.run.job import step, tell
from cogstruct.tables import write_table

with step() as job, atomic(job.output[0], folder=True) as folder:
    runs = [archive.load(file) for file in job.input]
    scores = pd.DataFrame([row for run in runs for row in run["scores"]])
    write_table(folder / "scores.tsv", scores)
    draw_simulation(scores, {run["n"]: run["weights"] for run in runs}, folder)
    tell(f"The simulation's table and figures are in {job.output[0]}")
