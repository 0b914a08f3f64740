"""Formats 1 and 2, which held estimators' attributes, as format 3's records.

This file is frozen. It knows tags and fields alone, and so needs no change when the models do.
"""

from typing import Any

import numpy as np

from cogstruct.archive import build

Old = dict[str, Any]  # an estimator's attributes, and its name under "class"


def from_format_1_or_2(old: Old) -> Any:
    """What format 1 lacks is set so that it changes no answer."""
    predictor, maps = _model(old["estimator"])
    novelty, units = old["novelty"], old.get("units")
    return build(
        "trained",
        space=_space(old),
        standard=build("standard", **old.get("standard", {})),
        units=units and build("units", **_fitted(units, "sd limits")),
        novelty=build(
            "novelty",
            **_fitted(novelty, "scale_range axes least_explained"),
            means=novelty.get("means_", np.empty(0)),
            least_lead=novelty.get("least_lead_", 0.0),
        ),
        predictor=predictor,
        spread=old["spread"],
        maps=maps,
    )


def _fitted(old: Old, names: str) -> Old:
    return {name: old[f"{name}_"] for name in names.split()}


def _space(old: Old) -> Any:
    if old["mask"] is None:
        return build("features", names=old["feature_names"])
    grid = {name: old[name] for name in ("mask", "affine", "zeros")}
    return build("voxels", **grid, within=old.get("given_mask"))


def _model(old: Old) -> tuple[Any, dict[str, np.ndarray]]:
    match old["class"]:
        case "TopicClassifier":
            return _topic_classifier(old)
        case "ConceptModel":
            fields = "classes scale filters root topics sizes class_weights concept_weights"
            mixture = _fitted(old, f"{fields} topic_names concept_names")
            norm = old["norm_"] if old["unit_norm_"] else None
            return build("mixture", **mixture, norm=norm), {"topics": old["components_"]}
        case "BSLRegressor" | "BSLClassifier":
            return _posterior(old), _bsl_maps(old)
    return _linear(old), {"weights": np.atleast_2d(old["coef_"])}


def _linear(old: Old) -> Any:
    optional = {"classes": old.get("classes_"), "unit_norm": old.get("unit_norm_", False)}
    return build("linear", coef=old["coef_"], intercept=old.get("intercept_", 0.0), **optional)


def _topic_classifier(old: Old) -> tuple[Any, dict[str, np.ndarray]]:
    model, levels = old["topics"], old["words"]
    if levels:
        words = build("words", **_fitted(levels, "unit baseline"), n_levels=levels["n_levels"])
        topics = build("word topics", words=words, **_fitted(model, "components alpha"))
        counts = model["training_tokens_"].sum(axis=1).mean() * model["components_"]
        positive, negative = np.split(counts - levels["baseline_"], 2, axis=1)
        maps = positive * levels["unit_"][0] - negative * levels["unit_"][1]
    else:
        topics = build("gaussian topics", **_fitted(model, "center scale means variances alpha"))
        maps = model["center_"] + model["scale_"] * model["means_"]
    readout, on_logs = _linear(old["svm"] or model), bool(old["svm"])
    classifier = build("topic classifier", topics=topics, readout=readout, on_logs=on_logs)
    return classifier, {"topics": maps}


def _posterior(old: Old) -> Any:
    covariance = _fitted(old, "center scale nugget variance smoothness")
    prior = build("clustered covariance", mask=old["mask"], **covariance)
    if old["class"] == "BSLRegressor":
        noise = old["noise_variance_"] * (1 + 1 / old["n_maps_"])
        fields = _fitted(old, "coef intercept factor unit spread")
        return build("gaussian posterior", prior=prior, noise=noise, **fields)
    fields = _fitted(old, "classes weights offsets axes sizes factors draws spread")
    bias = old.get("bias_", np.zeros(len(old["classes_"])))
    return build("laplace posterior", prior=prior, intercept_variance=10.0, bias=bias, **fields)


def _bsl_maps(old: Old) -> dict[str, np.ndarray]:
    maps = {"weights": np.atleast_2d(old["coef_"]), "weight_sd": np.atleast_2d(old["coef_std_"])}
    if old["clusters_"]:
        variance = old["variance_"]
        share = (variance - variance.min(axis=1, keepdims=True)) / (
            old["nugget_"][:, None] + variance
        )
        maps["prior_variance"] = old["prior_variance_"] * share
    return maps
