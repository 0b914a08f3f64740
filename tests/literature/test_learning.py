import numpy as np
import pytest
from nibabel.affines import apply_affine
from scipy import sparse

from cogstruct.literature import corpus
from cogstruct.literature.atlas import shipped
from cogstruct.literature.corpus import Corpus, read_corpus
from cogstruct.literature.learning import Recipe, learn, vocabulary
from toy_maps import refusal


def test_a_terms_map_peaks_where_its_papers_do():
    rng, sites = np.random.default_rng(0), np.array([[42, -48, -18], [-36, -24, 54], [0, 48, 0]])
    about = np.arange(90) % 3
    peaks = [np.vstack([rng.normal(sites[k], 3), rng.normal(0, 30, (4, 3))]) for k in about]
    counts = sparse.csr_array(np.eye(3, dtype="f")[about])
    atlas = learn(Corpus(peaks, ["faces", "hand", "zebra"], counts, counts), Recipe(10, 20, 3), 0)
    maps = (
        np.array([atlas.phrase_loadings(word) for word in ("face", "hand", "zebra")]) @ atlas.modes
    )
    found = apply_affine(atlas.affine, np.argwhere(atlas.mask)[maps.argmax(axis=1)])
    assert found == pytest.approx(sites, abs=6)


def test_a_corpus_that_is_not_the_pinned_one_is_refused(tmp_path):
    name = corpus.CHECKSUMS.read_text().split()[1]
    (tmp_path / name).write_text("other")
    assert f"{name} is missing or changed" in refusal(read_corpus, str(tmp_path))[0]


def test_the_shipped_atlas_has_the_present_vocabulary():
    pools = vocabulary()
    assert shipped().concepts == list(pools)
    assert set(shipped().aliases) == set().union(*pools.values()) - set(pools)
