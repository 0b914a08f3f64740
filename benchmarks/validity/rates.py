"""Each claim's rate, overall and for each trait, and whether it keeps its promise."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom, norm

CHANCE = 0.001  # of one rate in hundreds looking worse than it is


class Promise(NamedTuple):
    low: float
    high: float
    is_count: bool = True  # true or false in each study, and not a number


FALSE_CLAIM, NEAR_CHANCE = Promise(0, 0.05), Promise(-0.02, 0.02, is_count=False)
PROMISES = {
    "crashed": Promise(0, 0),
    "better than chance": FALSE_CLAIM,
    "significant voxel": FALSE_CLAIM,
    "supported cluster": FALSE_CLAIM,
    "reliable topic": FALSE_CLAIM,
    "interval above chance": FALSE_CLAIM,
    "interval below chance": FALSE_CLAIM,
    "gain over confounds": FALSE_CLAIM,
    "gain over volume": FALSE_CLAIM,
    "score's interval covers": Promise(0.93, 1),
    "predictive intervals cover": Promise(0.93, 1, is_count=False),
    "confidence less accuracy": Promise(-0.05, 0.05, is_count=False),
    "accuracy less chance": NEAR_CHANCE,
    "size still used": NEAR_CHANCE,
}
TRAITS = "trait "  # before the name of such a column in a table of studies


def rate_table(studies: pd.DataFrame) -> pd.DataFrame:
    """A row per claim and trait; the trait "all" is every study."""
    traits = studies.filter(like=TRAITS).rename(columns=lambda name: name.removeprefix(TRAITS))
    claims = studies.drop(columns="seed").drop(columns=studies.filter(like=TRAITS)).astype(float)
    rows = []
    for claim, column in claims.items():
        for trait, values in traits.assign(all="all").items():
            for value, own in column.dropna().groupby(values):
                failed = claim in PROMISES and breaks(PROMISES[claim], own)
                rows.append((claim, trait, value, len(own), own.mean(), own.median(), failed))
    return pd.DataFrame(rows, columns=["claim", "trait", "value", "n", "mean", "median", "failed"])


def breaks(promise: Promise, outcomes: pd.Series) -> bool:
    """By more than sampling error."""
    n = len(outcomes)
    if promise.is_count:
        too_many = binom.sf(outcomes.sum() - 1, n, promise.high)
        return bool(min(too_many, binom.cdf(outcomes.sum(), n, promise.low)) < CHANCE)
    slack = norm.isf(CHANCE) * outcomes.sem() if n >= 10 else np.inf
    return not promise.low - slack <= outcomes.mean() <= promise.high + slack


def overview(rates: pd.DataFrame, least: int = 30) -> pd.DataFrame:
    """Each claim overall, and in the traits of ``least`` studies where it is lowest and highest."""
    rows = []
    for claim, own in rates.groupby("claim", sort=False):
        [whole] = own[own["trait"] == "all"].to_dict("records")
        row = {"claim": claim} | {key: whole[key] for key in ("n", "mean", "median")}
        if len(ends := own[own["n"] >= least].sort_values("mean").to_dict("records")):
            for name, end in {"lowest": ends[0], "highest": ends[-1]}.items():
                row[name] = "{mean:.3f} ({trait}: {value}, n = {n})".format(**end)
        rows.append(row)
    return pd.DataFrame(rows).set_index("claim")
