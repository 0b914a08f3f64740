"""The config, coerced, checked against its schema, and completed from the preset."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator

from cogstruct.errors import InputError

PAPER_SIZES = [round(2 / (0.1 + 0.8 * step / 9), 2) for step in range(10)]
FULL = {
    "voxel_sizes": PAPER_SIZES,
    "n_topics": [20, 40, 60, 80, 100],
    "c_grid": [10.0**power for power in range(-3, 4)],
    "restarts": 5,
}
QUICK = {
    "voxel_sizes": PAPER_SIZES[:3],
    "n_topics": [10, 20, 40],
    "c_grid": [0.1, 1.0, 10.0, 100.0],
    "restarts": 2,
}
PRESETS: dict[str, dict[str, Any]] = {"quick": QUICK, "full": FULL, "paper": FULL}


def as_typed(files: Iterable[str | Path], words: Iterable[str]) -> dict[str, Any]:
    """The settings of config files and of --config, before 0001 became the number 1."""
    typed: dict[str, Any] = {}
    for file in files:
        typed |= yaml.load(Path(file).read_bytes(), yaml.BaseLoader) or {}
    return typed | {key: text.strip("'\"") for key, _, text in (w.partition("=") for w in words)}


def split_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def resolve(
    config: dict[str, Any], schema_file: str | Path, typed: dict[str, Any] | None = None
) -> dict[str, Any]:
    schema = yaml.safe_load(Path(schema_file).read_text(encoding="utf-8"))
    names = {
        key: text
        for key, text in (typed or {}).items()
        if key == "columns" or "string" in schema["properties"].get(key, {}).get("type", ())
    }
    config = config | {k: text for k, text in names.items() if _was_converted(config.get(k), text)}
    if isinstance(config["columns"], str):  # a column's name may have spaces
        config["columns"] = split_list(config["columns"]) if config["columns"] != "null" else None
    config = _coerce(config, schema)
    if problems := list(_problems(config, schema)):
        raise InputError(*problems)
    preset = PRESETS[config["preset"]]
    config["from_preset"] = [key for key in preset if config[key] is None]
    config |= {key: preset[key] for key in config["from_preset"]}
    config |= {key: sorted(set(config[key])) for key in ("voxel_sizes", "n_topics", "c_grid")}
    if not (config["maps"] or config["features"]):
        config["dataset"] = config["dataset"] or "demo"
    return config


def _was_converted(value: Any, text: Any) -> bool:
    return isinstance(value, int | float | date) or (isinstance(text, list) and bool(value))


def _coerce(value: Any, schema: dict[str, Any]) -> Any:
    """Undo what --config does to types: lists arrive as text, and text may arrive as a number."""
    kind = schema.get("type", ())
    if value is None or (value == "null" and "null" in kind):
        return None
    if "object" in kind and isinstance(value, dict):
        return {k: _coerce(v, schema["properties"].get(k, {})) for k, v in value.items()}
    if "array" in kind:
        parts = value if isinstance(value, list) else str(value).replace(",", " ").split()
        return [_coerce(part, schema["items"]) for part in parts]
    if "boolean" in kind:
        return {"true": True, "false": False}.get(str(value).lower(), value)
    for name, convert in {"integer": int, "number": float, "string": str}.items():
        if name in kind:
            with suppress(ValueError):
                return convert(str(value))
    return value


def _problems(config: dict[str, Any], schema: dict[str, Any]) -> Iterator[str]:
    for error in Draft202012Validator(schema).iter_errors(config):
        place = "".join(f"{part}." for part in error.path if isinstance(part, str))
        if error.validator != "additionalProperties":
            yield f"Config key {place[:-1]}: {error.message}."
            continue
        known = error.schema["properties"]  # type: ignore[index]
        for key in sorted(map(str, set(error.instance) - set(known))):  # type: ignore[call-overload]
            guess = "".join(f" Did you mean {near}?" for near in get_close_matches(key, known, 1))
            yield f"Unknown config key {place}{key}.{guess} config.yaml lists them all."
    for rivals in (("maps", "features", "dataset"), ("label", "target")):
        if len(given := [key for key in rivals if config.get(key)]) > 1:
            yield f"Give only one of {' and '.join(given)}."
