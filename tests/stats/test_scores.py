import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from cogstruct.stats.scores import recall_table, score_table
from null_studies import cross_validated, study

RUNS = 100


@pytest.mark.parametrize(
    ("design", "signal"), [("within", 0), ("between", 0), ("between", 0.8), ("target", 0.4)]
)
def test_intervals_cover_the_score_in_new_people(design, signal):
    rng = np.random.default_rng(0)
    population, truth, _ = study(rng, design, signal, n_people=1000)
    name, measure = ("r2", metrics.r2_score) if design == "target" else ("accuracy", None)
    covered, widths, errors = [], [], []
    for seed in range(RUNS):
        rows, decoders = cross_validated(*study(rng, design, signal), seed)
        guesses = np.concatenate([decoder(population) for decoder in decoders])
        truths = np.tile(truth, len(decoders))
        real = measure(truths, guesses) if measure else np.mean(truths == guesses)
        score = score_table(rows).set_index("metric").loc[name]
        covered.append(score["low"] <= real <= score["high"])
        widths.append(score["high"] - score["low"])
        errors.append(score["value"] - real)
    assert np.mean(covered) >= 0.93
    assert np.mean(widths) < 1.7 * 2 * 1.96 * np.std(errors)  # and not by being huge


def test_scores_equal_scikit_learns():
    rng = np.random.default_rng(0)
    rows = cross_validated(*study(rng, "within", 0.3), 0)[0].iloc[::3]
    scores, pair = score_table(rows).set_index("metric")["value"], (rows.truth, rows.predicted)
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(*pair))
    assert scores["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(*pair))
    assert scores["calibration_error"] == pytest.approx(abs(scores["balanced_accuracy"] - 0.5))
    recalls = recall_table(rows)["recall"].to_numpy()
    assert recalls == pytest.approx(metrics.recall_score(*pair, average=None))
    rows = cross_validated(*study(rng, "target", 0.3), 0)[0]
    scores, pair = score_table(rows).set_index("metric")["value"], (rows.truth, rows.predicted)
    assert scores["r2"] == pytest.approx(metrics.r2_score(*pair))
    assert scores["mse"] == pytest.approx(metrics.mean_squared_error(*pair))


def test_differences_are_paired_and_from_the_best_baseline():
    rows = cross_validated(*study(np.random.default_rng(0), "within", 0.3), 0)[0]
    models = [rows, rows.assign(model="svm"), rows.assign(model="logistic", predicted="a")]
    scores = score_table(pd.concat(models)).query("metric == 'accuracy'").set_index("model")
    assert set(scores["baseline"]) == {"svm"}
    assert 0 < -scores.loc["bsl", "difference_low"] == scores.loc["bsl", "difference_high"] < 0.02
    assert scores.loc["logistic", "difference"] == pytest.approx(0.5 - scores.loc["svm", "value"])


def test_always_naming_the_common_class_makes_no_best_baseline():
    rows = cross_validated(*study(np.random.default_rng(0), "rare"), 0)[0]
    fair = np.where(rows.index % 3 > 0, rows["truth"], "b")
    models = [
        rows.assign(model="svm", predicted="a"),
        rows.assign(model="logistic", predicted=fair),
    ]
    assert set(score_table(pd.concat(models))["baseline"]) == {"logistic"}


def answers(hits, units, model="bsl"):
    truth = np.resize(["a", "b"], len(hits))
    rows = pd.DataFrame({"unit": units, "fold": units, "truth": truth, "image": range(len(hits))})
    rows["predicted"] = np.where(hits, truth, np.where(truth == "a", "b", "a"))
    return rows.assign(model=model, n_topics=pd.NA, selected=1, confidence=0.5)


def test_a_perfect_score_has_the_highest_lower_bound():
    units = np.arange(64) // 16
    tables = (score_table(answers(np.arange(64) >= wrong, units)) for wrong in range(6))
    lows = [table.set_index("metric")["low"]["accuracy"] for table in tables]
    assert lows == sorted(lows, reverse=True) and lows[0] > 0.7


def test_a_difference_stays_within_the_possible_range():
    units = np.arange(10) // 2
    both = pd.concat([answers(units >= 0, units), answers(units == 0, units, "svm")])
    row = score_table(both).set_index(["model", "metric"]).loc["bsl", "accuracy"]
    assert (row["difference"], row["difference_high"]) == (pytest.approx(0.8), 1)


def test_chance_at_a_new_site_is_the_other_sites_mean():
    truth, sites = np.array([0.0, 1, 4, 5]), np.array([*"xxyy"])
    rows = pd.DataFrame({"unit": range(4), "fold": sites, "setting": sites, "truth": truth})
    rows = rows.assign(predicted=[4.5, 4.5, 0.5, 0.5], low=0.0, high=1.0, image=rows.index)
    scores = score_table(rows.assign(model="bsl", n_topics=pd.NA, selected=1)).set_index("metric")
    assert scores["chance"]["r2"] == pytest.approx(metrics.r2_score(truth, rows["predicted"]))
    assert scores["chance"]["matched_r2"] == scores["value"]["matched_r2"] == 0


def test_sensitivity_is_the_recall_of_the_class_that_was_named():
    rows = answers(np.arange(8) != 0, np.arange(8)).assign(p_a=0.5, p_b=0.5)  # one a is missed
    for table, recall in ((rows, 1), (rows.assign(positive="a"), 0.75)):
        assert score_table(table).set_index("metric")["value"]["sensitivity"] == recall
