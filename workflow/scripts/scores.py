import pandas as pd

from cogstruct import archive
from cogstruct.data.study import Study
from cogstruct.evaluation.design import Design
from cogstruct.evaluation.predictions import fit_table, prediction_table, tuning_table
from cogstruct.evaluation.scores import confusion_table, recall_table, score_table
from cogstruct.evaluation.selection import gather
from cogstruct.run.job import step
from cogstruct.tables import write_table

with step() as job:
    study, trials = Study.load(job.input.study), gather(job.input.trials, **job.params[0])
    predictions = prediction_table(
        trials, Design.load(job.input.design), study.table["image"].to_numpy()
    )
    refits = [archive.load(file, "fit") for file in [*job.input.refits, *job.input.recoveries]]
    sizes = pd.DataFrame([size for file in job.input.sweeps for size in archive.load(file)])
    write_table(job.output.predictions, predictions)
    write_table(job.output.scores, score_table(predictions))
    write_table(job.output.fits, fit_table(trials, refits))
    write_table(job.output.tuning, tuning_table(trials))
    write_table(job.output.voxel_size, sizes.drop(columns="stack"))
    if study.outcome == "label":
        write_table(job.output.recall, recall_table(predictions))
        write_table(job.output.confusion, confusion_table(predictions))
