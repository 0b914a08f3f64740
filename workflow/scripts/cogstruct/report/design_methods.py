"""The sentences of the methods paragraph that describe the design."""

from collections.abc import Iterator

from cogstruct.errors import plural
from cogstruct.report.phrases import listed
from cogstruct.report.results import Results


def design_methods(results: Results) -> Iterator[str]:
    config, design, roles = results.config, results.design, results.roles
    if left_out := design["left_out"]:
        yield f"We left out {listed(f'{count} rows {why}' for why, count in left_out.items())}."
    if column := roles.get("split"):
        sides = (
            f"No {'family' if 'family' in roles else 'subject'} was on both sides."
            if design["holds_people_out"]
            else "The same subjects were on both sides, so the scores hold for them alone."
        )
        chosen = f"up to {config.inner_folds} inner folds of the training {results.groups}"
        chosen = "the scored folds" if results.protocol.pools_folds else chosen
        yield (
            f"Each of the {len(design['folds'])} {plural(column)} was left out in turn; settings "
            f"were chosen on {chosen}. {sides}"
        )
    else:
        yield results.protocol.method.format(
            folds=config.folds,
            inner_folds=config.inner_folds,
            group=results.group,
            groups=results.groups,
        )
    if results.metric == "matched_accuracy":
        yield (
            "Classes counted equally in training and tuning. For scoring, held-out maps were"
            f" weighted so that the classes were alike in {listed(results.fixed)}."
        )
    elif results.metric == "matched_r2":
        yield f"For scoring, truth and predictions were centred within each {roles['split']}."
    elif results.metric == "balanced_accuracy":
        yield "Classes differed in size, and counted equally in training, tuning and scoring."
    if results.metric.startswith("matched") and "split" in design["settings"]:
        yield (
            f"Differences in {results.outcome} between {plural(roles['split'])} were regressed out "
            "of the training maps."
        )
    if column := roles.get("study"):
        scale = "" if results.resampled and results.run["zeros"] == "value" else "scale and "
        yield (
            f"The {scale}mean map of each {column} were taken from its training maps and removed."
            f" One model served all {plural(column)}, and each map was scored within its own."
        )
        if column == roles.get("split"):
            yield f"A left-out {column} was given the average of the others."
    if column := roles.get("center"):
        yield (
            f"The mean map of each {column} was subtracted, among training and held-out maps apart."
        )
    if results.confounds:
        yield from _confounds(results)
    if settings := [roles[key] for key in design["settings"]]:
        yield f"Permutation tests held {listed(dict.fromkeys(settings))} fixed."
    if "family" in roles:
        yield "Families were permuted as wholes, and relatives among themselves."
    if column := roles.get("across"):
        yield (
            f"For transfer, models were tuned and fitted at each value of {column}, and scored at"
            " every value on the same held-out folds."
        )
    if config.test:
        yield "The models that were fitted to all maps were scored once on a separate test set."


def _confounds(results: Results) -> Iterator[str]:
    forms = {"numbers": "as a quadratic spline", "categories": "as categories"}
    terms = [
        f"{name} ({forms[kind]})"
        for kind, names in results.design["confounds"].items()
        for name in names
    ]
    yield (
        f"We controlled for {listed(terms)} by a regression that was fitted to training maps only"
        " (Snoek et al., 2019), and again within every inner fold and half. Permutation tests and"
        " significant voxels were conditional on the confounds, which also"
        " predicted the outcome alone on the same folds."
    )
