"""Puts the workflow inside the wheel's package, where cogstruct run finds it."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

WORKFLOW = ("captions", "profiles", "rules", "scripts/*.py")
PIPELINE = ("Snakefile", "config.yaml", "envs", *(f"workflow/{p}" for p in WORKFLOW))


class Pipeline(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # a checkout runs its own workflow
            return
        root = Path(self.root)
        for pattern in PIPELINE:
            for path in root.glob(pattern):
                build_data["force_include"][str(path)] = (
                    f"cogstruct/pipeline/{path.relative_to(root)}"
                )
