"""Two blobs of weights planted in real maps: how well does each method's map find them?"""

import warnings

import numpy as np
import pandas as pd
from nilearn.decoding import SpaceNetRegressor
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score

from benchmarks import studies
from cogstruct import load_maps
from cogstruct.models.folds import inner_splits
from cogstruct.models.scaling import correlations
from cogstruct.models.training import Training
from cogstruct.validation.trials import Learner, best

VOXEL_MM, BLOB_MM, N_MAPS, DRAWS = 8, 9, 236, 10
EDGE = 0.3  # of a blob's height
LESIONED = 0.1  # the share of patients in whom a blob's centre must be


def planted(maps, rng):
    """Half of the target's variance is noise."""
    rows = rng.permutation(len(maps.values))[:N_MAPS]
    values, points = maps.values[rows], np.argwhere(maps.mask)
    eligible = (values > 0.1).mean(axis=0) > LESIONED if maps.space.is_sparse else slice(None)
    distances = cdist(rng.choice(points[eligible], 2), points) * VOXEL_MM
    blobs = np.exp(-((distances / BLOB_MM) ** 2) / 2)
    signal = values @ (rng.choice([-1, 1], 2) @ blobs)
    target = signal + rng.normal(0, signal.std(), N_MAPS)
    subjects = maps.table["subject"].to_numpy()[rows]
    return Training(values, target, "target", subjects, maps.space), blobs.max(axis=0) > EDGE


def compare(maps, rng):
    training, truth = planted(maps, rng)
    values, target, space = training.values, training.outcome, training.space
    splits, fits = inner_splits(target, "target", training.groups, 3, 0), {}
    for name in ("bsl", "elastic_net", "ridge"):
        learner = Learner.named(name)
        fits[name] = learner.fit(training, best(learner.trials(training, splits, {})))
    weights = {
        name: fit.maps.get("weights_per_sd", fit.maps["weights"])[0] for name, fit in fits.items()
    }
    weights["correlation"] = correlations(target[None], values.T)[0]
    mask = space.paint(np.ones((1, space.n_columns)))
    peer = SpaceNetRegressor(mask=mask, standardize=False, screening_percentile=100, cv=splits)
    peer.fit(space.paint((values - values.mean(axis=0)) / values.std()), target / target.std())
    weights["SpaceNet"] = np.ravel(peer.coef_)
    row = {name: average_precision_score(truth, np.abs(each)) for name, each in weights.items()}
    for cluster in fits["bsl"].clusters:
        distance = cdist([cluster.centre], np.argwhere(maps.mask)[truth]).min()
        key = f"{'' if cluster.supported else 'un'}supported, {'on' if distance < 1 else 'off'}"
        row[key] = row.get(key, 0) + 1
    return row


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in ("woo2014", "stroke"):
        maps = load_maps(studies.folder(name) / "maps.tsv", voxel_size=VOXEL_MM)
        draws = pd.DataFrame([compare(maps, np.random.default_rng([9, i])) for i in range(DRAWS)])
        clusters = draws.filter(like="supported")
        print(name, draws.drop(columns=clusters.columns).agg(["mean", "min", "max"]).round(2))
        print("Clusters on and off the blobs:", clusters.sum().to_dict(), flush=True)
