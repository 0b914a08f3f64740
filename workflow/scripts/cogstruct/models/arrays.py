"""The estimators take arrays. Whoever hands them images is told where those go."""

from os import PathLike
from typing import Any

import numpy as np
from nibabel.filebasedimages import FileBasedImage
from sklearn.utils.validation import validate_data

from cogstruct.errors import InputError

IMAGE = (str, PathLike, FileBasedImage)


def validate(estimator: Any, X: Any, *y: Any, **checks: Any) -> Any:
    """As scikit-learn's ``validate_data``."""
    name = type(estimator).__name__
    if isinstance(getattr(estimator, "mask", None), IMAGE):
        raise InputError(
            f"The mask of {name} is an image or a path, but must be the boolean array whose true "
            "cells are the columns, such as load_maps(...).mask. For images, use "
            "cogstruct.Decoder(model, mask=...)."
        )
    is_series = isinstance(X, list | tuple) or getattr(X, "ndim", None) == 1
    first = next(iter(X), None) if is_series and np.iterable(X) else X
    if isinstance(first, IMAGE):
        raise InputError(
            f"{name} takes an array of maps × voxels, and was given images or paths. Use "
            "cogstruct.Decoder, which reads them, or make the array with cogstruct.load_maps."
        )
    return validate_data(estimator, X, *y, **checks)
