"""BSL beside nilearn's SpaceNet and Decoder on woo2014, on the workflow's folds and voxels."""

import warnings
from collections import defaultdict

import numpy as np
from nilearn.decoding import Decoder, SpaceNetClassifier

from benchmarks import studies

warnings.simplefilter("ignore")
hits: dict[str, list[bool]] = defaultdict(list)
for fold in studies.folds("woo2014", seed=0, model="bsl"):
    training, (held_out, truth) = fold.training, fold.held_out
    hits["BSL"] += list(fold.trials("bsl")[0].response.predicted == truth)
    mask = training.space.paint(np.ones((1, training.space.n_columns)))
    # The peers would standardise each batch that they predict, so they get maps scaled already.
    mean, sd = training.values.mean(axis=0), training.values.std(axis=0)
    known, new = (training.space.paint((maps - mean) / sd) for maps in (training.values, held_out))
    # SpaceNet's screening erodes a coarse mask to nothing.
    for peer, options in {Decoder: {}, SpaceNetClassifier: {"screening_percentile": 100}}.items():
        model = peer(mask=mask, standardize=False, cv=fold.splits, verbose=0, **options)
        hits[peer.__name__] += list(model.fit(known, training.outcome).predict(new) == truth)
for name, found in hits.items():
    print(f"{name}: {np.mean(found):.3f}")
