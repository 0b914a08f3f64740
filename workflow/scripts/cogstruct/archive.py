"""Nested data and cogstruct's estimators in one .npz file, with no pickle.

The array ``manifest`` holds JSON. In it, every object has one key that names its kind.
"""

import json
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from cogstruct.files import atomic


def save(path: str | Path, content: Any) -> None:
    arrays: dict[str, Any] = {}
    manifest = json.dumps(_encode(content, arrays))
    with atomic(path) as draft, draft.open("wb") as file:
        np.savez(file, manifest=np.frombuffer(manifest.encode(), np.uint8), **arrays)


def load(path: str | Path, key: str | None = None) -> Any:
    """The content; or one entry of it, without reading the arrays of the others."""
    with np.load(path, allow_pickle=False) as arrays:
        manifest = json.loads(arrays["manifest"].tobytes())
        return _decode(manifest if key is None else manifest["dict"][key], arrays)


def _encode(item: Any, arrays: dict[str, np.ndarray]) -> Any:
    match item:
        case np.generic():
            return item.item()
        case None | bool() | int() | float() | str():
            return item
        case np.ndarray():
            name = f"array{len(arrays)}"
            arrays[name] = item.astype(str) if item.dtype == object else item
            return {"array": name}
        case list():
            return [_encode(part, arrays) for part in item]
        case tuple():
            return {"tuple": _encode(list(item), arrays)}
        case dict() if all(isinstance(key, str) for key in item):
            return {"dict": {key: _encode(part, arrays) for key, part in item.items()}}
    kind = type(item)
    if not _is_own_estimator(kind):
        raise TypeError(f"cannot save a {kind.__name__}")
    return {"estimator": [kind.__module__, kind.__name__, _encode(vars(item), arrays)]}


def _decode(item: Any, arrays: Any) -> Any:
    match item:
        case list():
            return [_decode(part, arrays) for part in item]
        case {"array": name}:
            return arrays[name]
        case {"tuple": parts}:
            return tuple(_decode(parts, arrays))
        case {"dict": entries}:
            return {key: _decode(part, arrays) for key, part in entries.items()}
        case {"estimator": [module, name, attributes]}:
            # A file must not be able to name code to run.
            kind = module.startswith("cogstruct.") and getattr(import_module(module), name)
            if not _is_own_estimator(kind):
                raise ValueError(f"{module}.{name} is not a cogstruct estimator")
            estimator = object.__new__(kind)
            vars(estimator).update(_decode(attributes, arrays))
            return estimator
    return item


def _is_own_estimator(kind: Any) -> bool:
    return (
        isinstance(kind, type)
        and kind.__module__.startswith("cogstruct.")
        and hasattr(kind, "get_params")
    )
