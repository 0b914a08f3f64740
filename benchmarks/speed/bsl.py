"""BSL on simulated regression: against SpaceNet at 126 × 22 × 27 × 22, and on 5,000 maps."""

import warnings
from functools import partial
from resource import RUSAGE_SELF, getrusage

import numpy as np
import pandas as pd
from nilearn.decoding import SpaceNetRegressor
from sklearn.linear_model import ElasticNetCV
from sklearn.metrics import r2_score

from benchmarks.timing import show, timed
from cogstruct import BSLRegressor
from cogstruct.data.simulated import simulate
from cogstruct.models.bsl.simulations import VOLUME, blob_weights, smooth_maps
from cogstruct.spaces.volume.image import to_image, unmask

N_PEOPLE, REPEATS, MANY = 126, 3, 5000
MASK, AFFINE = np.ones(VOLUME, bool), np.diag([8.0, 8, 8, 1])


def compare(n_blobs: int, repeat: int) -> dict[str, float]:
    rng = np.random.default_rng([2013, n_blobs, repeat])
    weights = blob_weights(MASK, n_blobs, rng)
    values, target = smooth_maps(weights, MASK, N_PEOPLE + 1000, rng)
    (known, new), (observed, truth) = (np.split(part, [N_PEOPLE]) for part in (values, target))
    seconds, model = timed(partial(BSLRegressor(MASK).fit, known, observed))
    peer = SpaceNetRegressor(mask=to_image(MASK, AFFINE), standardize=False, verbose=0)
    peer_seconds, _ = timed(partial(peer.fit, to_image(unmask(known, MASK), AFFINE), observed))
    mean, sd = model.predict(new, return_std=True)
    return {
        "blobs": n_blobs,
        "best R²": r2_score(truth, new @ weights),
        "BSL R²": r2_score(truth, mean),
        "SpaceNet R²": r2_score(truth, peer.predict(to_image(unmask(new, MASK), AFFINE))),
        "BSL coverage": np.mean(np.abs(truth - mean) <= 1.96 * sd),
        "BSL s": seconds,
        "SpaceNet s": peer_seconds,
    }


warnings.simplefilter("ignore")
rng, brain = np.random.default_rng(2013), simulate(voxel_size=8).mask
values, target = smooth_maps(blob_weights(brain, 3, rng), brain, MANY + 1000, rng)
peer = ElasticNetCV(l1_ratio=0.5, alphas=20, eps=0.01, cv=3, precompute=False)
for name, model in {"BSL": BSLRegressor(brain), "scikit-learn's ElasticNetCV": peer}.items():
    seconds, _ = timed(partial(model.fit, values[:MANY], target[:MANY]))
    r2, peak = model.score(values[MANY:], target[MANY:]), getrusage(RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{name}, {MANY} × {brain.sum()}: {seconds:.0f} s, R² {r2:.3f}, {peak:.1f} GB so far")

runs = pd.DataFrame([compare(n, repeat) for n in (1, 2, 3, 4) for repeat in range(REPEATS)])
print(runs.groupby("blobs").mean().round(3))
mean = runs.mean()
show(
    "BSL regression",
    "nilearn SpaceNet",
    mean["SpaceNet s"] / mean["BSL s"],
    note=", ".join(f"{name} {value:.3f}" for name, value in mean.drop("blobs").items()),
)
