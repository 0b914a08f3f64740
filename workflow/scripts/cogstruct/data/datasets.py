"""The studies that can be asked for by name."""

import re
from dataclasses import dataclass

from cogstruct.errors import InputError


@dataclass(frozen=True)
class Dataset:
    """`module` has `build(folder, name=, seed=, options=)`, which writes folder/maps.tsv."""

    module: str
    credit: str
    n_maps: int  # Roughly, for memory requests.
    n_outputs: int = 10  # Classes, as roughly.
    outcome: str = "label"
    has_ontology: bool = False
    simulated: bool = False


DATASETS = {
    "demo": Dataset(
        "cogstruct.data.simulated",
        "Simulated by cogstruct. No person was scanned.",
        n_maps=240,
        n_outputs=8,
        has_ontology=True,
        simulated=True,
    ),
    "demo-regression": Dataset(
        "cogstruct.data.simulated_regression",
        "Simulated by cogstruct. No person was scanned.",
        n_maps=126,
        n_outputs=1,
        outcome="target",
        simulated=True,
    ),
    "woo2014": Dataset(
        "cogstruct.data.public.woo2014",
        "Woo et al. 2014, Nature Communications 5:5380; from cocoanlab/khbm2019_RSA_tutorial.",
        n_maps=236,
        n_outputs=4,
    ),
    "localizer": Dataset(
        "cogstruct.data.public.localizer",
        "Brainomics/Localizer: Pinel et al. 2007; Papadopoulos Orfanos et al. 2017. For "
        "non-commercial research. The ontology is cogstruct's, model-labelled from the names of "
        "the conditions.",
        n_maps=940,
        has_ontology=True,
    ),
}


def find_dataset(name: str) -> Dataset:
    if collection := re.fullmatch(r"neurovault:([0-9]+)", name):
        credit = f"NeuroVault collection {collection[1]}; see its page for whom to cite."
        return Dataset("cogstruct.data.public.neurovault", credit, n_maps=2000)
    if name not in DATASETS:
        raise InputError(
            f"There is no dataset {name!r}. Choose one of {', '.join(DATASETS)}, or neurovault:ID "
            "with the number of a collection."
        )
    return DATASETS[name]
