"""The results in plain sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from cogstruct.models.registry import MODELS
from cogstruct.report import design_findings
from cogstruct.report.phrases import capital, compared, in_prose, listed, named, number, score
from cogstruct.report.results import Results
from cogstruct.report.titles import title
from cogstruct.stats import permutation
from cogstruct.stats.metrics import BY_TOPICS
from cogstruct.stats.permutation import ALPHA


def has_signal(results: Results) -> bool:
    return permutation.has_signal(results.tables["permutation"])


def opening(results: Results) -> list[str]:
    """How well the outcome is predicted, and against what."""
    best = results.best()
    tests = results.tables["permutation"].sort_values("p_value").to_dict("records")
    verdicts = [
        _verdict(results, test, best["low"] > best["chance"])
        for test in tests
        if test["least_p"] <= ALPHA
    ]
    lead = " ".join([_best(results, best), *design_findings.qualifications(results)])
    limits = results.design["limits"]
    if has_signal(results):
        first = [lead, *verdicts, *_despite(best), *limits]
    else:
        advice = _advice(best) if verdicts else "So this run claims nothing."
        first = [" ".join([*verdicts, *limits, advice]), lead]
    return [*first, *_others(results, best), *_volume(results, best)]


def findings(results: Results) -> list[str]:
    return [
        *opening(results),
        *design_findings.of_design(results),
        *design_findings.of_scores(results),
        *_topics(results),
        *_regions(results),
        *_weights(results),
        *_concepts(results),
        *_ontology(results),
        *_fits(results),
    ]


def _best(results: Results, best: Any) -> str:
    maps = results.scored_on
    rank = f"The best of {len(results.models)} models, {in_prose(best['model'])},"
    subject = rank if len(results.models) > 1 else capital(in_prose(best["model"]))
    has_chance = results.classifies or best["chance"] < 0
    chance = f"; chance is {number(best['chance'], results.metric)}" if has_chance else ""
    return f"{subject} reached {score(best)} on {maps}{chance}.{_against_baseline(results, best)}"


def _verdict(results: Results, test: Any, models_predict: bool) -> str:
    """A p-value belongs to the test's own decoder, so that decoder's score stands beside it."""
    value, null = (number(test[key], test["metric"]) for key in ("value", "null_mean"))
    reached = f"r = {value}" if test["metric"] == "correlation" else f"a partial r of {value}"
    between = test["effect"] == "between"
    cases = results.people if between else f"each {results.person}'s maps with each other"
    evidence = (
        f"comparing {cases}, a decoder fixed in advance reached {reached} between prediction and"
        f" truth, against {null} under permutation (p = {test['p_value']:.2g},"
        f" {test['n_permutations']} permutations)."
    )
    fixed = [name for name in results.fixed if name != results.person]
    given = f", with {listed(fixed)} held fixed" if fixed else ""
    where = f"{test['effect']} {results.people}{given}"
    if test["p_value"] <= ALPHA:
        doubted = design_findings.uncontrolled(results)
        doubt = f", perhaps only through {listed(doubted[:3], 'or')}" if doubted else ""
        claim = "predict {} better than chance" if models_predict else "are related to {}"
        claim = claim.format(results.outcome) + doubt
        return f"{capital(where)}, the maps {claim}: {evidence}"
    if has_signal(results):
        return f"No effect was found {where}: {evidence}"
    return f"No evidence that the maps predict {results.outcome} {where}: {evidence}"


def _despite(best: Any) -> Iterator[str]:
    if best["low"] <= best["chance"]:
        yield (
            "That relation is not enough to predict a single new map: the interval of"
            f" {in_prose(best['model'])} does not lie above chance."
        )


def _advice(best: Any) -> str:
    if best["low"] > best["chance"]:
        return (
            f"The interval of {in_prose(best['model'])} does lie above chance: take that as a lead"
            " to confirm on new data."
        )
    return "Do not interpret the maps of this run."


def _against_baseline(results: Results, row: Any) -> str:
    if "baseline" not in row or MODELS[row["model"]].baseline:
        return ""
    rival = f"the {'best ' * (len(results.baselines) > 1)}baseline, {in_prose(row['baseline'])}"
    return f" That is {compared(results, row, 'difference', rival)}."


def _others(results: Results, best: Any) -> Iterator[str]:
    for model in (results.featured(), results.region_model):
        if model and model != best["model"]:
            row, name = results.headline().loc[model], capital(in_prose(model))
            yield f"{name} reached {score(row)}.{_against_baseline(results, row)}"


def _topics(results: Results) -> Iterator[str]:
    if model := results.featured():
        topics = results.rows("maps", model=model, kind="topics")
        if has_signal(results):
            yield (
                f"Topics that come back in two disjoint halves of the {results.groups}: "
                f"{int(topics['reliable'].sum())} of the {results.topics_tried(model)} "
                f"that {in_prose(model)} tried."
            )
        else:
            yield "No topic counts as reliable: with no effect, any may be what all maps share."
    for model in filter(results.has_remainder, results.topic_models):
        whole, alone = (results.headline(m + results.metric).loc[model] for m in ("", BY_TOPICS))
        if whole["low"] <= whole["chance"]:  # there is nothing for the topics to carry
            continue
        counts = results.rows("fits", model=model, selected=1)["n_topics"].astype(int)
        span = " to ".join(map(str, sorted({counts.min(), counts.max()})))
        carried = "all" if alone["value"] > whole["value"] else f"{100 * alone['value']:.1f}"
        yield (
            f"The {span} topics that {in_prose(model)} kept in each fold carry "
            f"{carried} of its {100 * whole['value']:.1f} points, of which chance "
            f"gives {100 * whole['chance']:.1f}. Alone they reached {score(alone)}; "
            "the saved model adds a remainder for each class."
        )


def _volume(results: Results, best: Any) -> Iterator[str]:
    if "volume_alone" not in best:
        return
    subject = "With the confounds removed, lesion" if results.confounds else "Lesion"
    sentences = [f"{subject} volume alone reached {named(best['volume_alone'], results.metric)}."]
    for model in dict.fromkeys([best["model"], results.region_model or best["model"]]):
        row = results.headline().loc[model]
        sentences.append(f"{title(model)} is {compared(results, row, 'over_volume', 'that')}.")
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
            f"Supported{' beyond lesion volume' * results.has_lesions}, by a rule that shuffled "
            "outcomes pass in at most 5% of runs: "
            f"{len(supported)} of BSL's {len(clusters)} clusters. Of those, "
            f"{(supported['stability'] >= 0.5).sum()} came back in at least half of the fits to "
            f"half of the {results.groups}."
        )


def _weights(results: Results) -> Iterator[str]:
    maps = results.shown(str(results.region_model), "weights")
    if unreliable := (maps["reliable"] == 0).sum():
        which = f"{unreliable} of BSL's {len(maps)} weight maps"
        yield (
            f"Unreliable between two disjoint halves of the {results.groups}: "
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
    choice = ", the best of the models, not corrected for that choice" * (len(models) > 1)
    yield (
        f"The topics of {title(str(best.name))} match the ontology with a score of "
        f"{best['score']:.3f} against {best['shuffled']:.3f} for a shuffled ontology "
        f"(p = {best['p_value']:.2g}{choice}). Class indicators, "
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
