"""The three-class simulation, with its blobs put anywhere."""

import numpy as np

from cogstruct import BSLClassifier
from cogstruct.models.bsl.simulations import IMAGE, class_weights, labelled_images

for n in (100, 400):
    scores = []
    for repeat in range(8):
        rng = np.random.default_rng([2013, n, repeat])
        weights = class_weights(rng.uniform(0, 19, (3, 2, 2)))
        model = BSLClassifier(np.ones(IMAGE, bool)).fit(*labelled_images(weights, n, rng))
        scores.append(model.score(*labelled_images(weights, 2000, rng)))
    print(f"N={n}: accuracy {np.mean(scores):.3f}, from {min(scores):.3f} to {max(scores):.3f}")
