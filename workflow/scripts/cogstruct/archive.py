"""Nested data and typed records in one .npz file, with no pickle.

The array ``manifest`` holds JSON. In it, every object has one key that names its kind. A record is
stored as its tag and its declared fields, so its class may be renamed or moved.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar, cast, dataclass_transform

import numpy as np
import pandas as pd

from cogstruct.files import atomic

T = TypeVar("T")
RECORDS: dict[str, type] = {}


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def record(tag: str) -> Callable[[type[T]], type[T]]:
    """Makes a class a frozen dataclass that can be saved."""

    def register(kind: type[T]) -> type[T]:
        RECORDS[tag] = dataclass(frozen=True, eq=False)(kind)
        return kind

    return register


def build(tag: str, /, **values: Any) -> Any:
    return RECORDS[tag](**values)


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
        case pd.DataFrame():
            return {"frame": _encode([list(item.index), item.to_dict("list")], arrays)}
        case list():
            return [_encode(part, arrays) for part in item]
        case tuple():
            return {"tuple": _encode(list(item), arrays)}
        case dict() if all(isinstance(key, str) for key in item):
            return {"dict": {key: _encode(part, arrays) for key, part in item.items()}}
    for tag, kind in RECORDS.items():
        if type(item) is kind:
            declared = {part.name: getattr(item, part.name) for part in fields(cast(Any, item))}
            return {"record": [tag, _encode(declared, arrays)]}
    raise TypeError(f"cannot save a {type(item).__name__}")


def _decode(item: Any, arrays: Any) -> Any:
    match item:
        case list():
            return [_decode(part, arrays) for part in item]
        case {"array": name}:
            return arrays[name]
        case {"frame": parts}:
            index, columns = _decode(parts, arrays)
            return pd.DataFrame(columns, index)
        case {"tuple": parts}:
            return tuple(_decode(parts, arrays))
        case {"dict": entries}:
            return {key: _decode(part, arrays) for key, part in entries.items()}
        case {"record": [tag, values]}:
            return build(tag, **_decode(values, arrays))
        case {"estimator": [_, name, attributes]}:  # of formats 1 and 2: left as plain data
            return {"class": name} | _decode(attributes, arrays)
    return item
