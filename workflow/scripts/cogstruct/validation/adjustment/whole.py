"""The steps together: each study's scale, each set's mean, and then the confounds."""

from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from cogstruct.archive import record
from cogstruct.models.predictor import Predictor
from cogstruct.validation.adjustment.centring import Centring, centred
from cogstruct.validation.adjustment.confounds import Confounds
from cogstruct.validation.adjustment.studies import Studies
from cogstruct.validation.design import About, Design
from cogstruct.validation.responses import Estimates, Response, respond


@record("adjustment")
class Adjustment:
    """With no step, it changes nothing."""

    studies: Studies | None = None
    centring: Centring | None = None
    confounds: Confounds | None = None  # a map's study is one of them
    unexplained: float = 0.0  # the target's variance that goes with the confounds

    @classmethod
    def of(cls, design: Design, rows: np.ndarray, values: np.ndarray, scale: bool) -> Self:
        """``scale`` is whether studies are brought to one size, which lesions are not."""
        about, outcome, found = design.about(rows), design.outcome[rows], cls()
        labels = outcome if design.kind == "label" else None
        if column := design.roles.get("study"):
            coded = outcome if labels is None else labels[:, None] == np.unique(labels)
            found = replace(found, studies=Studies.of(column, values, about.studies, coded, scale))
        if column := design.roles.get("center"):
            by_subject = np.array_equal(design.factors["center"], design.subjects)
            found = replace(found, centring=Centring.of(column, by_subject, about.sets, labels))
        if len((table := found.regressors(about)).columns):
            found = replace(found, confounds=Confounds.of(found(values, about), table, gains=True))
        return found

    def __call__(self, values: np.ndarray, about: About) -> np.ndarray:
        if self.studies:
            values = self.studies.scaled(values, about.studies)
        if self.centring:
            values = centred(values, about.sets)
        return self.confounds(values, self.regressors(about)) if self.confounds else values

    def of_other_columns(self, values: np.ndarray, about: About) -> np.ndarray:
        """The training maps elsewhere, or at another size. Each map keeps its scale and gain."""
        values = replace(self, confounds=None)(values, about)
        if not self.confounds:
            return values
        own = Confounds.of(values, table := self.regressors(about), gains=False)
        return replace(self.confounds, mean=own.mean, slopes=own.slopes)(values, table)

    def respond(
        self, predictor: Predictor, values: np.ndarray, classes: np.ndarray | None, about: About
    ) -> Response:
        """For adjusted maps, each within its own study."""
        response = respond(predictor, values, classes, self.classes(about))
        if not isinstance(response, Estimates):
            return response
        return Estimates(response.predicted + self.offsets(about), response.sd, self.unexplained)

    def classes(self, about: About) -> np.ndarray | None:
        has_classes = self.studies and self.studies.outcomes.ndim > 1
        return self.studies.classes(about.studies) if self.studies and has_classes else None

    def offsets(self, about: About) -> np.ndarray | float:
        return self.studies.offsets(about.studies) if self.studies else 0.0

    def regressors(self, about: About) -> pd.DataFrame:
        if not self.studies:
            return about.confounds
        return about.confounds.assign(**{self.studies.column: about.studies})
