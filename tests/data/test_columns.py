"""No column that is not the brain's becomes a feature unasked."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

from cogstruct.audit.inspection import audit
from cogstruct.config.settings import split_list
from cogstruct.data.source import Source
from toy_maps import refusal

COMPONENTS = [f"ic{i:02}" for i in range(1, 7)]
SIDES = [f"{region}_{side}" for region in ("Precentral", *"ABCDEFGHI") for side in "LR"]
COMMAS = [f"Inferior Frontal Gyrus, pars {part}" for part in ("orb", "tri", "oper")]


@pytest.fixture
def features(tmp_path):
    def of(names, columns=None, **more):
        table = pd.DataFrame(np.random.default_rng(0).normal(size=(14, len(names))), columns=names)
        table = table.assign(subject=table.index // 2, label=["a", "b"] * 7, **more)
        table.to_csv(tmp_path / "f.csv", index=False)
        return audit(Source(features=str(tmp_path / "f.csv"), columns=columns)).maps.space.names

    return of


@pytest.mark.parametrize(
    "names",
    [
        COMPONENTS,
        SIDES,
        ["0", "1", "2", "3"],
        ["p1", "p2", "p3"],
        ["thick0", "thick1", "thick2", "vol0", "vol1"],
        ["lh_bankssts_thickness", "rh_bankssts_thickness", "Left-Hippocampus"],
        ["7Networks_LH_Vis_1", "7Networks_RH_Default_PFCv_2"],
    ],
)
def test_names_of_the_brain_need_no_option(features, names):
    assert features(names) == names


@pytest.mark.parametrize("brain", [COMPONENTS, SIDES, ["parcel 1", "parcel 2", "insula"], COMMAS])
@pytest.mark.parametrize(
    "odd",
    [
        ["rt", "mean_fd"],
        ["code"],
        ["bdi1", "bdi2", "bdi3"],
        ["grip_L", "WCST_R"],
        ["brain_age"],
        ["reading_comp", "temporal_discounting", "social_network_size"],
    ],
)
def test_an_odd_column_is_named_with_the_option_that_leaves_it_out(features, brain, odd):
    [problem] = refusal(features, [*brain[:2], *odd, *brain[2:]])
    assert all(repr(name) in problem for name in odd)
    [word] = shlex.split(re.search(r"give (.*) ;", problem)[1])
    assert features([*brain[:2], *odd, *brain[2:]], split_list(word[len("columns=") :])) == brain


def test_names_that_say_nothing_are_never_guessed_at(features):
    assert "columns=all" in refusal(features, ["alpha", "beta", "gamma"])[0]
    assert len(features(["alpha", "beta", "gamma", "age"], ["all"])) == 3


def test_neither_two_hands_nor_a_questionnaire_pass_for_regions(features):
    [problem] = refusal(features, ["insula_left", "insula_right", "peg_left", "peg_right"])
    assert "columns=insula_left:insula_right ;" in problem
    [problem] = refusal(features, ["FFA", "PPA", "LOC", "EBA", "bdi1", "bdi2", "bdi3"])
    assert "Name the features" in problem


def test_names_patterns_and_ranges_pick_columns(features):
    assert features([*COMPONENTS, "rt"], ["ic01", "ic0[23]", "ic05:rt"]) == [
        *("ic01", "ic02", "ic03", "ic05", "ic06", "rt")
    ]
    assert "'ic9*'" in refusal(features, COMPONENTS, ["ic9*"])[0]
    assert "cannot be a feature" in refusal(features, COMPONENTS, ["subject"])[0]


def test_dates_and_words_are_left_out_but_a_feature_with_units_is_not(features):
    assert features(COMPONENTS, date="2021-03-04", scanner="3T", start="9:30") == COMPONENTS
    assert "not a number" in refusal(features, COMPONENTS, ic07="3 mm")[0]
