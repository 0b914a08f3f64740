"""The concept atlas: its settings and its rival on held-out papers, then checks on real maps."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.ndimage import gaussian_filter
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.linear_model import Ridge
from sklearn.preprocessing import scale

from benchmarks import studies
from cogstruct import load_maps, name_maps
from cogstruct.literature.atlas import ConceptAtlas, shipped
from cogstruct.literature.corpus import Corpus, read_corpus
from cogstruct.literature.learning import Recipe, learn, paper_maps, term_counts, vocabulary
from cogstruct.literature.likeness import RIDGE, Likeness
from cogstruct.literature.naming import ALPHA
from cogstruct.models.scaling import raised, unit
from cogstruct.stats.concept_prediction import auc

RECIPES = [{"fwhm": 16}, {"n_modes": 60}, {"n_modes": 400}, {"lent": 0}, {"lent": 1}]
CELL = 12  # mm; a peak's word is the cube in which it lies
Scorer = Callable[[np.ndarray], np.ndarray]


def judged(scorer: Scorer, maps: np.ndarray, about: np.ndarray) -> dict[str, float]:
    """``about`` is papers × concepts. A group is 40 papers on one concept, or all it has."""
    rng, concepts = np.random.default_rng(0), np.flatnonzero(about.sum(axis=0) >= 8)
    truth = np.repeat(concepts, 3)
    groups = np.array([maps[rng.permutation(about[:, c].nonzero()[0])[:40]].mean(0) for c in truth])

    def reciprocal_rank(maps: np.ndarray) -> float:
        scores = scorer(maps)
        return np.mean(1 / np.sum(scores >= scores[np.arange(len(truth)), truth, None], axis=1))

    return {
        "AUC, one paper": auc(scorer(maps).T[concepts], about.T[concepts]).mean(),
        "1/rank, a group": reciprocal_rank(groups),
        "1/rank, one less another": reciprocal_rank(groups - rng.permutation(groups)),
    }


def linear(atlas: ConceptAtlas, ridge: float = RIDGE) -> Scorer:
    return Likeness(atlas, np.ones(atlas.mask.sum(), bool), ridge).scores


def topic_models(corpus: Corpus, atlas: ConceptAtlas) -> Iterator[tuple[str, Scorer]]:
    """LDA of papers whose words are their peaks and their concepts."""
    places = np.argwhere(atlas.mask) @ atlas.affine[:3, :3] + atlas.affine[:3, 3]
    cells = {cell: i for i, cell in enumerate(sorted(set(map(tuple, places // CELL))))}

    def words(points: np.ndarray) -> list[int]:
        return [cells[cell] for cell in map(tuple, points // CELL) if cell in cells]

    peaks = np.sqrt([np.bincount(words(p), minlength=len(cells)) for p in corpus.peaks])
    text = term_counts(corpus, vocabulary())[1][:, : atlas.n_concepts].sqrt()
    lda = LatentDirichletAllocation(100, max_iter=30, random_state=0)
    shares = lda.fit_transform(sparse.hstack([sparse.csr_array(peaks), text]))
    uses = lda.components_[:, len(cells) :] / lda.components_.sum(axis=1, keepdims=True)
    pooling = np.eye(len(cells), dtype=np.float32)[words(places)]

    def from_peaks(counts: np.ndarray) -> np.ndarray:
        return lda.transform(np.pad(counts, [(0, 0), (0, atlas.n_concepts)]))

    readout = Ridge().fit(from_peaks(peaks), scale(text.toarray()))

    def inferred(maps: np.ndarray) -> np.ndarray:
        return readout.predict(from_peaks(raised(maps) ** 2 @ pooling * peaks.sum(axis=1).mean()))

    yield "LDA, by inferred topics", inferred
    maps = paper_maps(corpus.peaks, atlas.mask, Recipe().fwhm)
    maps /= np.sqrt(maps.std(axis=0))
    concepts = uses.T @ (shares - shares.mean(axis=0)).T @ maps
    loadings = unit(concepts @ np.linalg.pinv(atlas.modes.astype(float)))
    yield "LDA, by its concepts' maps", linear(replace(atlas, loadings=loadings))


def held_out_papers() -> pd.DataFrame:
    corpus = read_corpus(str(studies.folder("literature")))
    test, train = np.split(np.random.default_rng(0).permutation(len(corpus.peaks)), [4500])
    known, new = corpus.subset(train), corpus.subset(test)
    atlas = learn(known, Recipe(), 0)
    # What real maps are like: no region stands out because all papers report it.
    maps = paper_maps(new.peaks, atlas.mask, 12)
    maps = (maps - maps.mean(axis=0)) / np.sqrt(maps.std(axis=0))
    headlines = term_counts(new._replace(abstract=0 * new.abstract), vocabulary())[1]
    about = headlines[:, : atlas.n_concepts].toarray() > 0

    def scorers() -> Iterator[tuple[str, Scorer]]:
        yield "as shipped", linear(atlas)
        yield from ((f"ridge {ridge:g}", linear(atlas, ridge)) for ridge in (3, 300, 1e6))
        yield from ((str(each), linear(learn(known, Recipe(**each), 0))) for each in RECIPES)
        yield from topic_models(known, atlas)

    return pd.DataFrame({name: judged(scorer, maps, about) for name, scorer in scorers()}).T


def single_maps() -> Iterator[str]:
    folder = studies.folder("mdtb44")
    table = pd.read_csv(folder / "maps.tsv", sep="\t")
    present = pd.read_csv(folder / "ontology.tsv", sep="\t", index_col="label").loc[table["label"]]
    images = table.assign(image=[folder / image for image in table["image"]])
    scores = name_maps(images, list(present))
    each = pd.Series(auc(scores.to_numpy().T, present.to_numpy().T), present.columns)
    own = each[each.index.isin(shipped().concepts)]
    yield f"mdtb44, AUC: {own.mean():.3f} for {len(own)} concepts of the atlas"
    yield f"mdtb44, AUC: {each.mean():.3f} for all {len(each)}, as phrases"


def group_maps() -> Iterator[str]:
    contrasts = {
        "hcp24": {
            "2-back": ("2bk", "0bk"),
            "faces": ("_faces", "WM"),
            "places": ("places", "WM"),
            "story": ("story", "math"),
            "math": ("math", "story"),
            "theory of mind": ("mental", "rnd"),
            "hand": ("_[lr]h", "MOTOR_(?!cue)"),
            "tongue": ("MOTOR_t", "MOTOR_(?!cue)"),
        },
        "woo2014": {"heat": ("heat", "warmth")},
    }
    for study, pairs in contrasts.items():
        maps = load_maps(studies.folder(study) / "maps.tsv", 4)
        for name, patterns in pairs.items():
            rows = ([bool(re.search(p, label)) for label in maps.table["label"]] for p in patterns)
            first, second = (maps.values[each].mean(axis=0) for each in rows)
            scores = name_maps(maps.paint(first - second)).iloc[0]
            yield f"{name}: {', '.join(scores.nlargest(3).index)}"


def smooth_noise() -> Iterator[str]:
    atlas, rng = shipped(), np.random.default_rng(0)
    likeness = Likeness(atlas, np.ones(atlas.mask.sum(), bool))
    for fwhm in (8, 16, 30):
        noise = (
            gaussian_filter(rng.normal(size=atlas.mask.shape), fwhm / 14.1) for _ in range(200)
        )
        passed = np.mean([likeness.p_value(each[atlas.mask], 0) <= ALPHA for each in noise])
        yield f"noise of {fwhm} mm that passes for a concept: {passed:.1%}"


print(*single_maps(), *group_maps(), *smooth_noise(), sep="\n", flush=True)
print(held_out_papers().round(3).to_string())
