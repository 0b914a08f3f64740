"""What each tested map compares with what."""

from collections.abc import Mapping
from typing import Any

from cogstruct.report.results import Results


def comparison(results: Results, row: Mapping[str, Any]) -> str:
    """For a row of maps.tsv. Of two classes, each lists only the peaks at which it is higher."""
    if results.is_mirrored(row["model"], row["kind"]):
        return finding(results, {**row, "peak": 1})
    own, other = _sides(results, row)
    return (f"{own} against {other}" if other else own) + _conditions(results, row)


def finding(results: Results, row: Mapping[str, Any]) -> str:
    """For a peak."""
    (own, other), rises = _sides(results, row), row["peak"] > 0
    if not other and results.has_lesions:
        words = f"A lesion here goes with a {'higher' if rises else 'lower'} value of {own}"
    elif not other:
        words = f"{'Rises' if rises else 'Falls'} with {own}"
    else:
        high, low = (own, other) if rises else (other, own)
        more = "More often lesioned" if results.has_lesions else "Higher"
        words = f"{more} in {high} than in {low}"
    return words + _conditions(results, row)


def _sides(results: Results, row: Mapping[str, Any]) -> tuple[str, str | None]:
    if not results.classifies:
        return results.outcome, None
    if row["model"] == "pairs":
        return results.pairs[row["name"]]
    own = row["volume"] % results.n_classes
    if results.n_classes == 2:
        return results.classes[own], results.classes[1 - own]
    study = f" of its {results.roles['study']}" if "study" in results.roles else ""
    return results.classes[own], f"the other classes{study} taken together"


def _conditions(results: Results, row: Mapping[str, Any]) -> str:
    effects, words = results.tables["permutation"]["effect"], ""
    if len(effects) > 1 and row["model"] != "pairs":
        words = f", {effects[row['volume'] // max(results.n_classes, 1)]} {results.people}"
    return words + ", beyond lesion volume" * (results.has_lesions and row["kind"] == "significant")
