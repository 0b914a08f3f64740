"""The source files behind a step, so that editing one reruns just the steps that use it."""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# Parsing the package would add a second to every start of Snakemake.
IMPORT = re.compile(r"(?m)^ *from (cogstruct[\w.]*) import (\([^)]*\)|.*)")


@cache
def source_digest(script: Path, *modules: str, folder: str | None = None) -> str:
    """Of ``script``, all that it and ``modules`` import from the package, and a folder in that."""
    found = set((PACKAGE / folder).iterdir()) if folder else set()
    found.add(script)
    pending = [*modules, *_imports(script)]
    while pending:
        path = PACKAGE.parent.joinpath(*pending.pop().split("."))
        file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        if file not in found and file.is_file():
            found.update(filter(Path.is_file, (file, file.with_suffix(".npz"))))  # with its data
            pending += _imports(file)
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(found))).hexdigest()[:16]


@cache
def _imports(file: Path) -> list[str]:
    names = []
    for module, parts in IMPORT.findall(file.read_text(encoding="utf-8")):
        names += [module, *(f"{module}.{part}" for part in re.findall(r"\w+", parts))]
    return [name for name in names if name != "cogstruct"]
