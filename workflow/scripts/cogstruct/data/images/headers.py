"""What a file says that its volumes hold: NIfTI's intent, SPM's description, AFNI's sub-bricks."""

import re
from html import unescape
from itertools import zip_longest
from typing import Any, NamedTuple

SPM_MAP = re.compile(rb"SPM\{([TF])_\[(\d+\.?\d*)")
INTENTS = {2: "r", 3: "t", 4: "F", 5: "z", 6: "chi²", 22: "p", 23: "p", 24: "p", 1001: "effect"}
AFNI_EXTENSION = 4
AFNI_ATTRIBUTE = re.compile(r'atr_name\s*=\s*"(\w+)"[^>]*>(.*?)</AFNI_atr>', re.DOTALL)
AFNI_SYMBOL = re.compile(r"(\w+)\((\d+\.?\d*)?")
AFNI_SYMBOLS = {"Ttest": "t", "Zscore": "z", "Ftest": "F", "Correl": "r", "Chisq": "chi²"}
AFNI_SUFFIXES = {"Coef": "effect", "Tstat": "t", "Zscr": "z", "Fstat": "F", "R^2": "R²"}


class Contents(NamedTuple):
    """Of one volume. Each part is empty where the file does not say."""

    statistic: str = ""
    dof: float | None = None  # of a t map
    label: str = ""  # AFNI's, such as faces#0_Coef
    is_name: bool = False  # The label is all that a CIFTI or GIFTI map is called.

    @property
    def condition(self) -> str:
        if self.is_name:
            return self.label
        name, _, suffix = self.label.rpartition("_")
        return re.sub(r"(_GLT)?(#\d+)?$", "", name) if suffix in AFNI_SUFFIXES else ""


def contents(header: Any, n_volumes: int) -> list[Contents]:
    whole, afni = _of_file(header), afni_attributes(header)
    labels = afni.get("BRICK_LABS", "").rstrip("~").split("~")
    symbols = afni.get("BRICK_STATSYM", "").split(";")
    # A program that takes volumes out of a file often copies the labels of them all.
    if len(labels) > n_volumes or len(symbols) > n_volumes:
        return [whole] * n_volumes
    bricks = [_of_brick(*brick, whole) for brick in zip_longest(labels, symbols, fillvalue="")]
    return bricks + [whole] * (n_volumes - len(bricks))


def afni_attributes(header: Any) -> dict[str, str]:
    """From a HEAD file, or from the extension that AFNI adds to NIfTI."""
    if hasattr(header, "info"):
        return {name: text for name, text in header.info.items() if isinstance(text, str)}
    return {
        name: unescape("".join(re.findall(r'"([^"]*)"', text)))
        for extension in getattr(header, "extensions", ())
        if extension.get_code() == AFNI_EXTENSION
        for name, text in AFNI_ATTRIBUTE.findall(extension.content.decode("latin-1"))
    }


def _of_file(header: Any) -> Contents:
    fields = header.keys() if hasattr(header, "keys") else ()
    if "descrip" in fields and (spm := SPM_MAP.match(header["descrip"].item())):
        return Contents("t", float(spm[2]) or None) if spm[1] == b"T" else Contents("F")
    statistic = INTENTS.get(int(header["intent_code"]), "") if "intent_code" in fields else ""
    has_dof = statistic == "t" and header["intent_p1"] > 0
    return Contents(statistic, float(header["intent_p1"]) if has_dof else None)


def _of_brick(label: str, symbol: str, whole: Contents) -> Contents:
    if (found := AFNI_SYMBOL.match(symbol)) and (statistic := AFNI_SYMBOLS.get(found[1])):
        dof = float(found[2] or 0) if statistic == "t" else 0
        return Contents(statistic, dof or None, label)
    if whole.statistic:
        return whole._replace(label=label)
    return Contents(AFNI_SUFFIXES.get(label.rpartition("_")[2], ""), None, label)
