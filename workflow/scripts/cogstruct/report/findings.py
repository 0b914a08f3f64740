"""The results in plain sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from cogstruct.models.registry import MODELS
from cogstruct.report.results import Results, title
from cogstruct.stats.metrics import BY_TOPICS

ALPHA = 0.05


def number(value: float, metric: str) -> str:
    if metric in ("accuracy", "balanced_accuracy", "coverage"):
        return f"{value:.1%}"
    return (f"{value:.3g}" if metric == "mse" else f"{value:.3f}").replace("-", "−")


def gap(value: float, metric: str) -> str:
    return (f"{value:+.3f}" if metric == "r2" else f"{100 * value:+.1f}").replace("-", "−")


def in_prose(model: str) -> str:
    return MODELS[model].prose or _lower_word(title(model))


def _lower_word(name: str) -> str:
    """Abbreviations and MedLDA keep their capitals."""
    word = name.split()[0]
    return name.replace(word, word.lower()) if word[1:].islower() else name


def has_signal(results: Results) -> bool:
    return bool(results.tables["permutation"]["p_value"].min() <= ALPHA)


def findings(results: Results) -> list[str]:
    scores = results.headline()
    best = scores.loc[scores["value"].idxmax()]
    tests = results.tables["permutation"].sort_values("p_value").to_dict("records")
    verdicts = [_verdict(results, test, best["low"] > best["chance"]) for test in tests]
    if has_signal(results):
        opening = [_best(results, best), *verdicts, *_despite(best)]
    else:
        opening = [" ".join([*verdicts, _advice(best)]), _best(results, best)]
    return [
        *opening,
        *_others(results, best),
        *_volume(results, best),
        *_topics(results),
        *_regions(results),
        *_weights(results),
        *_concepts(results),
        *_ontology(results),
        *_fits(results),
    ]


def _named(results: Results, score: float) -> str:
    value = number(score, results.metric)
    return f"{value} {results.metric_name}" if results.classifies else f"R² = {value}"


def _score(results: Results, row: Any) -> str:
    low, high = (number(row[key], results.metric) for key in ("low", "high"))
    return f"{_named(results, row['value'])} (95% interval {low} to {high})"


def _best(results: Results, best: Any) -> str:
    maps = results.protocol.scored_on
    rank = f"The best of {len(results.models)} models, {in_prose(best['model'])},"
    subject = rank if len(results.models) > 1 else title(best["model"])
    chance = f"; chance is {best['chance']:.1%}" if results.classifies else ""
    return (
        f"{subject} reached {_score(results, best)} on"
        f" {maps}{chance}.{_against_baseline(results, best)}"
    )


def _verdict(results: Results, test: Any, models_predict: bool) -> str:
    """A p-value belongs to the test's own decoder, so that decoder's score stands beside it."""
    value, null = (number(test[key], test["metric"]) for key in ("value", "null_mean"))
    score = f"{value} balanced accuracy" if results.classifies else f"r = {value}"
    cases = "people" if test["effect"] == "between" else "each person's maps with each other"
    evidence = (
        f"comparing {cases}, a decoder fixed in advance reached {score}, against {null} under"
        f" permutation (p = {test['p_value']:.2g}, {test['n_permutations']} permutations)."
    )
    where = f"{test['effect']} people"
    if test["p_value"] <= ALPHA:
        claim = "predict {} better than chance" if models_predict else "are related to {}"
        return f"{where.capitalize()}, the maps {claim.format(results.outcome)}: {evidence}"
    if has_signal(results):
        return f"No effect was found {where}: {evidence}"
    return f"No evidence that the maps predict {results.outcome} {where}: {evidence}"


def _despite(best: Any) -> Iterator[str]:
    if best["low"] <= best["chance"]:
        yield (
            "That relation is not enough to predict a new person's single map: the best model's"
            " interval does not lie above chance."
        )


def _advice(best: Any) -> str:
    if best["low"] > best["chance"]:
        return (
            "The best model's interval does lie above chance: take that as a lead to confirm on"
            " new data."
        )
    return "Do not interpret the topics and maps below."


def _against_baseline(results: Results, row: Any) -> str:
    if "baseline" not in row or MODELS[row["model"]].baseline:
        return ""
    rival = f"the best baseline, {in_prose(row['baseline'])}"
    return f" That is {_compared(results, row, 'difference', rival)}."


def _compared(results: Results, row: Any, column: str, rival: str) -> str:
    value, low, high = (gap(row[column + end], results.metric) for end in ("", "_low", "_high"))
    verdict = "better than" if row[f"{column}_low"] > 0 else "not clearly different from"
    verdict = "worse than" if row[f"{column}_high"] < 0 else verdict
    return f"{verdict} {rival}: {value}{' points' * results.classifies} ({low} to {high})"


def _others(results: Results, best: Any) -> Iterator[str]:
    roles = (results.featured(), "The best topic model, {},"), (results.region_model, "{}")
    for model, role in roles:
        if model and model != best["model"]:
            row = results.headline().loc[model]
            yield (
                f"{role.format(in_prose(model))} reached"
                f" {_score(results, row)}.{_against_baseline(results, row)}"
            )


def _topics(results: Results) -> Iterator[str]:
    if model := results.featured():
        topics = results.rows("maps", model=model, kind="topics")
        yield (
            "Topics that come back in two disjoint halves of the subjects: "
            f"{int(topics['reliable'].sum())} of the {len(topics)} "
            f"that {in_prose(model)} shows."
        )
    for model in filter(results.has_remainder, results.topic_models):
        whole, alone = (results.headline(m + results.metric).loc[model] for m in ("", BY_TOPICS))
        counts = results.rows("fits", model=model, selected=1)["n_topics"].astype(int)
        span = " to ".join(map(str, sorted({counts.min(), counts.max()})))
        carried = "all" if alone["value"] > whole["value"] else f"{100 * alone['value']:.1f}"
        yield (
            f"The {span} topics that {in_prose(model)} kept in each fold carry "
            f"{carried} of its {100 * whole['value']:.1f} points, of which chance "
            f"gives {100 * whole['chance']:.1f}. Alone they reached {_score(results, alone)}; "
            "the saved model adds a remainder for each class."
        )


def _volume(results: Results, best: Any) -> Iterator[str]:
    if "volume_alone" not in best:
        return
    sentences = [f"Lesion volume alone reached {_named(results, best['volume_alone'])}."]
    for model in dict.fromkeys([best["model"], results.region_model or best["model"]]):
        row = results.headline().loc[model]
        sentences.append(f"{title(model)} is {_compared(results, row, 'over_volume', 'that')}.")
    yield " ".join(sentences)


def _regions(results: Results) -> Iterator[str]:
    if not results.region_model:
        return
    clusters = results.tables["clusters"]
    supported = clusters[clusters["supported"] == 1]
    if not results.rows("fits", model=results.region_model, fold="all")["structured"].item():
        yield "BSL was ridge in its fit to all maps, so it singles out no region."
    elif not len(clusters):
        yield "BSL's weights are diffuse: no cluster stands out, so it singles out no region."
    elif not len(supported):
        yield "None of BSL's clusters is supported, so take them as leads, not as regions."
    else:
        yield (
            f"Supported, by a rule that shuffled outcomes pass in at most 5% of runs: "
            f"{len(supported)} of BSL's {len(clusters)} clusters. Of those, "
            f"{(supported['stability'] >= 0.5).sum()} came back in at least half of the fits to "
            "half of the subjects."
        )


def _weights(results: Results) -> Iterator[str]:
    maps = results.rows("maps", model=results.region_model, kind="weights")
    if unreliable := (maps["reliable"] == 0).sum():
        which = f"{unreliable} of BSL's {len(maps)} weight maps"
        yield (
            "Unreliable between two disjoint halves of the subjects: "
            f"{which if len(maps) > 1 else 'the weight map of BSL'}."
        )


def _concepts(results: Results) -> Iterator[str]:
    if "concepts" not in results.tables:
        return
    for level, rows in results.tables["concepts"].groupby("held_out"):
        scores = rows.set_index("method")
        blind = max(0.5, scores["auc"][scores["uses_maps"] == 0].max())
        ours = scores.loc[title(str(results.concept_model)).lower()]
        yield (
            f"For a {level} that it never saw, the concept model ranked the concepts with an AUC "
            f"of {ours['auc']:.2f}, which is {'' if ours['low'] > blind else 'not clearly '}"
            f"better than the best guess without any map ({blind:.2f}). "
            f"Ridge reached {scores.loc['ridge', 'auc']:.2f}."
        )


def _ontology(results: Results) -> Iterator[str]:
    if "ontology" not in results.tables:
        return
    scores = results.tables["ontology"].set_index("model")
    models = scores[scores["reference"] == 0]
    best = models.loc[models["score"].idxmax()]
    yield (
        f"The topics that best match the ontology are those of {title(str(best.name))}, scoring "
        f"{best['score']:.3f} against {best['shuffled']:.3f} for a shuffled ontology "
        f"(p = {best['p_value']:.2g}, not corrected for the choice of model). Class indicators, "
        f"which use no brain data, score {scores.loc['class indicators', 'score']:.3f}."
    )


def _fits(results: Results) -> Iterator[str]:
    fits = results.tables["fits"]
    troubles: dict[str, pd.Series] = {
        "collapsed": fits["collapsed"] == 1,
        "did not converge": fits["converged"] == 0,
    }
    for what, found in troubles.items():
        if found.any():
            models = ", ".join(map(title, fits["model"][found].unique()))
            yield f"{found.sum()} of {len(fits)} fits {what} ({models}); see Convergence."
