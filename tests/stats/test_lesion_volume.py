import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from cogstruct.data.stack import Stack
from cogstruct.spaces.voxels import Voxels
from cogstruct.stats.lesion_volume import lesion_volumes, predictions_by_volume
from cogstruct.stats.scores import score_table
from cogstruct.validation.design import Design
from cogstruct.validation.tuning import Search

RNG = np.random.default_rng(0)
SIZES = RNG.integers(0, 200, 150)
LESIONS = (np.arange(1000) < SIZES[:, None]).astype("f4")


def stack(values, zeros="value"):
    return Stack(values, Voxels(np.ones((10, 10, 10), bool), np.diag([5.0, 5, 5, 1]), zeros))


def test_only_lesions_have_a_volume():
    for height in (1, 255):
        assert lesion_volumes(stack(height * LESIONS)) == pytest.approx(SIZES * 0.125)
    for other in (stack(LESIONS, "missing"), stack(LESIONS - 0.1), stack(1 - LESIONS)):
        assert lesion_volumes(other) is None


@pytest.mark.parametrize(("kind", "metric"), [("target", "r2"), ("label", "accuracy")])
def test_a_model_gains_over_volume_only_what_volume_leaves(kind, metric):
    severity = np.sqrt(SIZES) + 3.3 * np.random.default_rng(1).normal(size=150)
    outcome = severity if kind == "target" else (severity > np.median(severity)).astype(str)
    columns = pd.DataFrame({"image": np.arange(150)})
    design = Design(kind, outcome, np.arange(150).astype(str), columns=columns).with_folds(5, 0)
    by_volume = predictions_by_volume(design, stack(LESIONS), Search())
    perfect = by_volume.assign(model="bsl", predicted=by_volume["truth"])
    scores = score_table(pd.concat([by_volume, perfect]), by_volume)
    same, better = scores[scores["metric"] == metric].to_dict("records")
    assert same["volume_alone"] == pytest.approx(
        {"r2": r2_score(severity, np.sqrt(SIZES)), "accuracy": 0.75}[metric], abs=0.1
    )
    assert 0 < -same["over_volume_low"] == same["over_volume_high"] < 0.02
    assert better["over_volume"] == pytest.approx(1 - same["value"])
    assert better["over_volume_low"] > 0
