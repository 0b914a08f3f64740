"""The atlas from the corpus: a term's map is how peaks covary with its use, over papers."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from nibabel.affines import from_matvec
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from cogstruct.literature.atlas import ConceptAtlas
from cogstruct.literature.corpus import Corpus
from cogstruct.models.scaling import floored
from cogstruct.spaces.volume.grid import Grid
from cogstruct.spaces.volume.mask import mni_brain
from cogstruct.spaces.volume.resample import shares

GRID = Grid((25, 31, 27), from_matvec(np.diag([-6.0, 6, 6]), [72, -108, -72]))
VOCABULARY = Path(__file__).with_name("concepts.tsv")
FEWEST_PAPERS = 5


class Recipe(NamedTuple):
    """Chosen on held-out papers, by benchmarks/accuracy/literature.py."""

    fwhm: float = 10.0
    n_modes: int = 200
    n_themes: int = 200  # of the latent semantic analysis, by which related terms lend papers
    lent: float = 0.7  # the share of a term's weight that comes from those themes


def learn(corpus: Corpus, recipe: Recipe, seed: int) -> ConceptAtlas:
    mask = brain()
    maps = paper_maps(corpus.peaks, mask, recipe.fwhm)
    maps -= maps.mean(axis=0)
    # Halfway to equal variance, or the regions that all papers report would fill the modes.
    maps /= np.sqrt(floored(maps.std(axis=0)))
    maps /= np.sqrt(maps.var(axis=0).mean())
    papers, sizes, modes = randomized_svd(maps, recipe.n_modes, n_iter=4, random_state=seed)
    pools = vocabulary()
    terms, counts = term_counts(corpus, pools)
    n_papers = (counts > 0).sum(axis=0)
    weights = normalize(counts.sqrt() * np.log(len(maps) / n_papers.clip(1))).tocsr()
    themes = randomized_svd(weights, recipe.n_themes, n_iter=4, random_state=seed)[0]
    own, lent = weights.T @ papers, (weights.T @ themes) @ (themes.T @ papers)
    return ConceptAtlas(
        mask,
        GRID.affine,
        (modes * sizes[:, None] / np.sqrt(len(maps))).astype(np.float16),
        terms,
        len(pools),
        normalize((1 - recipe.lent) * own + recipe.lent * lent).astype(np.float16),
        n_papers,
        len(maps),
        {term: concept for concept, pool in pools.items() for term in pool if term not in pools},
    )


def brain() -> np.ndarray:
    return shares(*mni_brain(), [GRID])[0] > 0.5


def paper_maps(peaks: list[np.ndarray], mask: np.ndarray, fwhm: float) -> np.ndarray:
    """Papers × voxels: the root of the density of peaks, at unit length."""
    axes = [GRID.affine[a, 3] + GRID.affine[a, a] * np.arange(n) for a, n in enumerate(GRID.shape)]
    maps = np.empty((len(peaks), mask.sum()), np.float32)
    for row, points in zip(maps, peaks, strict=True):
        x, y, z = (0.5 ** ((points[:, [a]] - axes[a]) / (fwhm / 2)) ** 2 for a in range(3))
        density = (x[:, :, None] * y[:, None]).reshape(len(points), -1).T @ z
        row[:] = np.sqrt(density.reshape(mask.shape)[mask]).round(4)  # no denormals
    return normalize(maps, copy=False)


def vocabulary() -> dict[str, list[str]]:
    """Each concept, and the terms that count as using it."""
    table = pd.read_csv(VOCABULARY, sep="\t", keep_default_na=False)
    return {name: [name, *filter(None, also.split(", "))] for name, also in table.to_numpy()}


def term_counts(corpus: Corpus, pools: dict[str, list[str]]) -> tuple[list[str], sparse.csr_array]:
    """The concepts, then all other terms that enough papers use. A headline counts twice."""
    counts, pooled = 2 * corpus.headline + corpus.abstract, set().union(*pools.values())
    used = zip(corpus.terms, (counts > 0).sum(axis=0), strict=True)
    pools = pools | {term: [term] for term, n in used if n >= FEWEST_PAPERS and term not in pooled}
    place = {term: row for row, term in enumerate(corpus.terms)}
    members = sparse.dok_array((len(place), len(pools)), dtype=np.float32)
    for column, pool in enumerate(pools.values()):
        members[[place[term] for term in pool if term in place], column] = 1
    return list(pools), counts @ members.tocsr()
