"""The studies that can be asked for by name."""

from dataclasses import dataclass

from cogstruct.errors import InputError


@dataclass(frozen=True)
class Dataset:
    """`module` has `build(folder, name=, seed=, options=)`, which writes folder/maps.tsv."""

    module: str
    credit: str
    n_maps: int  # Roughly, for memory requests.
    outcome: str = "label"
    has_ontology: bool = False
    simulated: bool = False


DATASETS = {
    "demo": Dataset(
        "cogstruct.data.simulated",
        "Simulated by cogstruct. No person was scanned.",
        n_maps=240,
        has_ontology=True,
        simulated=True,
    ),
}


def find_dataset(name: str) -> Dataset:
    if name not in DATASETS:
        raise InputError(f"There is no dataset {name!r}. Choose one of {', '.join(DATASETS)}.")
    return DATASETS[name]
