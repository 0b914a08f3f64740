"""The one error that users are meant to see, and lists of names for its messages."""

import re
from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot give a right result. Each problem names its place and its remedy."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class Misfit(ValueError):
    """Why a map does not lie where the others do. Its reader puts the file's name in front."""


def some(names: Iterable[str], at_most: int = 8) -> str:
    """The first few names, for a message."""
    names = list(names)
    rest = f" and {len(names) - at_most} more" if len(names) > at_most else ""
    return ", ".join(map(repr, names[:at_most])) + rest


def plural(noun: str) -> str:
    if noun.endswith("ch"):
        return f"{noun}es"
    return noun[:-1] + "ies" if re.search("[^aeiou]y$", noun) else noun.removesuffix("s") + "s"
