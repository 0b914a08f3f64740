"""What metrics, models and kinds of map are called."""

from cogstruct.models.registry import MODELS

METRIC_TITLES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "matched_accuracy": "Matched accuracy",
    "auc": "AUC",
    "matched_auc": "Matched AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "forced_choice": "Forced choice within a person",
    "within_correlation": "Correlation within people",
    "calibration_error": "Calibration error",
    "r2": "R²",
    "matched_r2": "Matched R²",
    "mse": "MSE",
    "coverage": "Coverage of 95% intervals",
}
KIND_TITLES = {
    "patterns": "activation patterns",
    "weights_per_sd": "weights per SD of each {unit}",
    "weight_sd": "posterior SD of the weights",
    "prior_variance": "prior variance of the clusters",
    "difference": "differences between class means",
}


def title(model: str) -> str:
    return MODELS[model].title if model in MODELS else model[:1].upper() + model[1:]
