"""From woo2014's images to predictions for five folds of people, against nilearn's Decoder."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from nilearn import decoding
from sklearn.model_selection import GroupKFold

from benchmarks.studies import folder
from benchmarks.timing import show, timed
from cogstruct import Decoder
from cogstruct.models.folds import inner_splits

table = pd.read_csv(folder("woo2014") / "maps.tsv", sep="\t")
images = np.array([str(folder("woo2014") / image) for image in table["image"]])
labels, people = (table[name].to_numpy(str) for name in ("label", "subject"))


def accuracy(decoder: Any) -> float:
    hits = np.zeros(len(table))
    for train, test in inner_splits(labels, "label", people, 5, seed=0):
        decoder.fit(images[train].tolist(), labels[train], groups=people[train])
        hits[test] = decoder.predict(images[test].tolist()) == labels[test]
    return hits.mean()


with warnings.catch_warnings(action="ignore"):
    ours, our_score = timed(lambda: accuracy(Decoder("concept")))
    # Its default ten folds. Left alone, it would leave out one person at a time, and take longer.
    peer, its_score = timed(lambda: accuracy(decoding.Decoder(cv=GroupKFold(10))))
note = f"{our_score:.1%} in {ours:.1f} s against {its_score:.1%} in {peer:.0f} s"
show('Decoder("concept"), five folds of woo2014', "nilearn's Decoder", peer / ours, note)
