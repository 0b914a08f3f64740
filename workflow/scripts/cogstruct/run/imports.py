"""The source files behind a step, so that editing one reruns just the steps that use it."""

import ast
import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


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
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    return [name for name in names if name.startswith("cogstruct.")]
