"""The cogstruct command."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

import cogstruct
from cogstruct.errors import InputError
from cogstruct.run.job import plain_errors, tell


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


def check(table: str, features: bool, **keys: Any) -> None:
    from cogstruct.run.check import check_input

    keys = {key: text for key, text in keys.items() if text}
    for line in check_input(keys | {"features" if features else "maps": table}):
        print(line)


def decode(model: str, maps: list[str], dof: float | None, scores: str | bool = False) -> None:
    from cogstruct.decoder import Decoder
    from cogstruct.tables import to_tsv, write_table

    decoder = Decoder.load(model)
    if not scores:
        print(to_tsv(decoder.decode(maps, dof)), end="")
        return
    from cogstruct.stats.external import external_predictions, read_for
    from cogstruct.stats.scores import score_table

    if isinstance(scores, str) and Path(scores).resolve() in (
        Path(m).resolve() for m in [model, *maps]
    ):
        raise InputError(f"--scores would overwrite the input {scores}. Name another file.")
    rows = read_for(decoder.trained_, maps, notes := list[str](), dof)
    answers = decoder.trained_.answers(rows)
    table = score_table(external_predictions(decoder.model, decoder.trained_, rows, answers))
    if flagged := answers["flags"].ne("").sum():
        notes.append(f"{flagged} of the {len(rows)} maps are flagged as unlike the training maps.")
    for note in notes:
        tell(note)
    if isinstance(scores, str):
        write_table(scores, table)
    print(to_tsv(answers if isinstance(scores, str) else table), end="")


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
        "mesh",
        "atlas",
        "atlas_labels",
        "stat",
        "space",
        "contrast",
        "only",
        "confounds",
        *("split", "family", "center", "across", "study"),
        "test",
    )
    for key in keys:
        checking.add_argument(f"--{key.replace('_', '-')}", help="as the config key")

    decoding = commands.add_parser("decode", help="apply a saved model to new maps")
    decoding.set_defaults(action=decode)
    decoding.add_argument("model", help="a .npz file from a run's models folder")
    decoding.add_argument(
        "maps", nargs="+", help="images, or FILE[N] for one volume; or tables of maps or features"
    )
    decoding.add_argument(
        "--scores",
        nargs="?",
        const=True,
        metavar="FILE",
        help="score the table's outcomes, into FILE or else in place of the rows",
    )
    decoding.add_argument("--dof", type=float, help="the maps hold t with these degrees of freedom")

    naming = commands.add_parser("name", help="suggest from the literature what maps mean")
    naming.set_defaults(action=name)
    naming.add_argument(
        "maps", nargs="+", help="volumes in MNI space or surface maps; FILE[N] for one"
    )
    naming.add_argument("--top", type=_count, default=5, help="concepts to print for each map")
    return parser
