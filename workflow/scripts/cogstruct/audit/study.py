"""An audited study: what every later stage knows of the input."""

import pandas as pd

from cogstruct.archive import record
from cogstruct.audit.standard import Standard
from cogstruct.data.map_sets import FeatureSet, ImageSet


@record("study")
class Study:
    """A row per map, sorted by subject, outcome and content, so that input order never matters.

    ``table`` has ``image``, ``path``, ``volume``, ``dof`` (NaN where they do not apply), ``row``
    (the position in the input), ``subject``, ``label`` or ``target``, and perhaps ``task``.
    """

    table: pd.DataFrame
    others: pd.DataFrame  # the input's other columns, as text
    outcome: str  # "label" or "target"
    column: str  # the user's name for the outcome
    maps: ImageSet | FeatureSet
    standard: Standard
    inputs: pd.DataFrame
    notes: list[str]
