"""Simulated studies in which something else goes with the outcome, and their whole validation."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cogstruct.stats.confounds_alone import predictions_by_confounds
from cogstruct.stats.evidence import weigh_evidence
from cogstruct.stats.predictions import prediction_table
from cogstruct.stats.scores import RANKING, score_table
from cogstruct.validation.design import Design
from cogstruct.validation.design_checks import checked
from cogstruct.validation.selection import FoldTrials, judge
from cogstruct.validation.tuning import Search, Tuning


def pattern(rng, noise):
    """As strong, in each column, as the noise."""
    return rng.normal(size=noise.shape[1]) * noise.std(axis=0)


def labelled(is_patient):
    return np.where(is_patient, "patient", "control")


def site(rng, noise):
    """Four in five patients are from a scanner with a pattern of its own and twice the gain."""
    n = len(noise)
    patient = rng.permutation(n) < n / 2
    second = patient ^ (rng.permutation(n) < n / 5)
    values = (noise + second[:, None] * pattern(rng, noise)) * (1 + second[:, None])
    sites = pd.DataFrame({"site": np.where(second, "B", "A")})
    return values, design_of(labelled(patient), confounds=sites)


def site_left_out(rng, noise):
    values, design = site(rng, noise)
    return values, with_factor(design_of(design.outcome), split=design.confounds["site"])


def age(rng, noise, kind="label"):
    """Patients are older, and age changes the maps along a curve."""
    years = rng.uniform(20, 80, len(noise))
    z = (years - 50) / 17
    outcome = z + rng.normal(size=len(z))
    values = noise + np.outer(z, pattern(rng, noise)) + np.outer(z**2 / 3, pattern(rng, noise))
    outcome = labelled(outcome > 0.5) if kind == "label" else outcome
    return values, design_of(outcome, confounds=pd.DataFrame({"age": years}))


def age_and_target(rng, noise):
    return age(rng, noise, "target")


def development(rng, noise):
    """Maps and a score both change fast in childhood, and then level off: no parabola fits."""
    years = rng.uniform(8, 80, len(noise))
    z = 1 - 5 * np.exp((8 - years) / 8)
    values = noise + np.outer(z, pattern(rng, noise))
    return values, design_of(z + rng.normal(size=len(z)), confounds=pd.DataFrame({"age": years}))


def scanners_and_target(rng, noise):
    """Four sites are left out in turn. Two share a make of scanner, and a higher target."""
    sites = rng.permutation(len(noise)) % 4
    values = noise + np.outer(sites % 2, pattern(rng, noise))
    return values, with_factor(
        design_of(2 * (sites % 2) + rng.normal(size=len(sites))), split=sites
    )


def families(rng, noise, concordant=0.85):
    """Relatives have like maps, and mostly one diagnosis. Families have two to four members."""
    family = np.repeat(np.arange(len(noise)), np.resize([2, 3, 4], len(noise)))[: len(noise)]
    affected = rng.permutation(family.max() + 1) % 2 == 0
    patient = affected[family] ^ (rng.random(len(noise)) > concordant)
    first = np.unique(family, return_index=True)[1]
    values = 0.5 * noise + noise[first[family]]
    return values, with_factor(design_of(labelled(patient)), family=family)


def whole_families(rng, noise):
    return families(rng, noise, concordant=1)


def two_studies(rng, noise):
    """With two classes each, a scanner each, and units that differ a hundredfold."""
    second, odd = np.arange(len(noise)) >= len(noise) / 2, rng.permutation(len(noise)) % 2
    values = (noise + second[:, None] * pattern(rng, noise)) * (1 + 99 * second[:, None])
    labels = np.char.add(np.where(second, "later ", "first "), labelled(odd))
    return values, with_factor(design_of(labels), study=second)


DESIGNS = [
    site,
    site_left_out,
    age,
    age_and_target,
    development,
    scanners_and_target,
    families,
    whole_families,
    two_studies,
]


def design_of(outcome, subjects=None, **fields):
    subjects = np.arange(len(outcome)).astype(str) if subjects is None else subjects
    kind = "target" if outcome.dtype.kind == "f" else "label"
    images = pd.DataFrame({"image": np.arange(len(outcome))})
    return Design(kind, outcome, subjects, columns=images, **fields)


def with_factor(design, **columns):
    factors = {key: np.asarray(cells).astype(str) for key, cells in columns.items()}
    roles = {key: key for key in factors}
    return replace(design, factors=design.factors | factors, roles=design.roles | roles)


def planted(make, rng, noise, where, size):
    """The same study with a real effect at ``where``, which each scanner records at its gain."""
    seed = rng.integers(2**31)
    outcome = make(np.random.default_rng(seed), noise)[1].outcome
    if outcome.dtype.kind != "f":
        outcome = np.char.endswith(outcome, "patient")
    effect = np.outer(outcome / outcome.std(), size * where * noise.std(axis=0))
    return make(np.random.default_rng(seed), noise + effect)


def ignored(design):
    return design_of(design.outcome, design.subjects)


def validated(design, stack, model, seed, permutations=39, search=None):
    """A model's row of scores.tsv, and whether the tests find an effect, and which columns."""
    design = checked(design.with_folds(5, seed))
    search = search or Search(seed=seed)
    folds = [
        FoldTrials(model, fold, None, Tuning(design, stack, fold, search).trials(model))
        for fold in design.splits
    ]
    predictions = prediction_table(list(judge(folds, "nested")), design)
    scores = score_table(predictions, by_confounds=predictions_by_confounds(design, predictions))
    scores = scores.query("n_topics == 'selected'").set_index("metric")
    tests, voxels = weigh_evidence(design, [stack], permutations, seed)
    return {
        **scores.loc[next(name for name in RANKING if name in scores.index)],
        **scores.filter(like="confounds").loc["r2" if design.kind == "target" else "accuracy"],
        "plain": scores["value"].get("balanced_accuracy"),
        "auc": scores["value"].get("matched_auc", scores["value"].get("auc")),
        "found": tests["p_value"].min() <= 0.05,
        "voxels": voxels[0].maps["significant"].any(axis=0),
    }
