"""The cogstruct command."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

import cogstruct
from cogstruct.run.job import plain_errors


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    parser = _parser()
    if sys.argv[1:2] == ["run"]:
        run(sys.argv[2:])
    arguments = vars(parser.parse_args())
    with plain_errors():
        arguments.pop("action")(**arguments)


def run(arguments: list[str]) -> None:
    package = Path(cogstruct.__file__).parent
    # The wheel carries the workflow inside the package; a checkout has it around the package.
    root = package / "pipeline" if (package / "pipeline").is_dir() else package.parents[2]
    snakefile = str(root / "Snakefile")
    os.execv(
        sys.executable, [sys.executable, "-m", "snakemake", "--snakefile", snakefile, *arguments]
    )


def check(table: str, features: bool, folds: int, columns: str | None, **keys: Any) -> None:
    from cogstruct.audit.inspection import audit
    from cogstruct.config.settings import split_list
    from cogstruct.data.source import Source

    keys = {key: text for key, text in keys.items() if text}
    maps, feature_table = (None, table) if features else (table, None)
    parts = split_list(columns) or None
    study = audit(Source(maps=maps, features=feature_table, columns=parts, folds=folds, **keys))
    for note in study.notes:
        print(note)
    for row in study.inputs[study.inputs["notes"] != ""].itertuples():
        print(f"{row.image}: {row.notes}")
    rows = study.table
    predicted = f"{rows['label'].nunique()} classes" if study.outcome == "label" else "a number"
    print(
        f"Ready to run: {len(rows)} maps of {rows['subject'].nunique()} subjects; "
        f"the column {study.column} holds {predicted}."
    )


def decode(model: str, maps: list[str], dof: float | None) -> None:
    from cogstruct.decoder import Decoder
    from cogstruct.tables import to_tsv

    print(to_tsv(Decoder.load(model).decode(maps, dof)), end="")


def name(maps: list[str], top: int) -> None:
    import pandas as pd

    from cogstruct.literature.naming import leading_concepts, read_maps
    from cogstruct.tables import to_tsv

    rows = read_maps(maps)
    names = pd.concat(
        leading_concepts(rows, top), keys=[row.image for row in rows], names=["image"]
    )
    print(to_tsv(names.reset_index("image")), end="")


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cogstruct", description=cogstruct.__doc__)
    parser.add_argument("--version", action="version", version=cogstruct.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help="run the workflow; takes snakemake's arguments")

    checking = commands.add_parser("check", help="audit the input, and fit nothing")
    checking.set_defaults(action=check)
    checking.add_argument("table", help="a maps table or a BIDS derivatives folder")
    checking.add_argument("--features", action="store_true", help="the table holds features")
    checking.add_argument("--folds", type=int, default=5, help="as the config key")
    checking.add_argument("--zeros", choices=["auto", "missing", "value"], default="auto")
    keys = (
        "label",
        "target",
        "subject",
        "columns",
        "ontology",
        "mask",
        "atlas",
        "atlas_labels",
        "stat",
        "space",
        "contrast",
    )
    for key in keys:
        checking.add_argument(f"--{key.replace('_', '-')}", help="as the config key")

    decoding = commands.add_parser("decode", help="apply a saved model to new maps")
    decoding.set_defaults(action=decode)
    decoding.add_argument("model", help="a .npz file from a run's models folder")
    decoding.add_argument(
        "maps", nargs="+", help="images, or FILE[N] for one volume; or feature tables"
    )
    decoding.add_argument("--dof", type=float, help="the maps hold t with these degrees of freedom")

    naming = commands.add_parser("name", help="suggest from the literature what maps mean")
    naming.set_defaults(action=name)
    naming.add_argument("maps", nargs="+", help="images in MNI space, or FILE[N] for one volume")
    naming.add_argument("--top", type=_count, default=5, help="concepts to print for each map")
    return parser
