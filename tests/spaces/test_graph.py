import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import eigh
from scipy.sparse.csgraph import connected_components, floyd_warshall
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from cogstruct.data.atlas import atlas_for
from cogstruct.spaces.graph import Graph
from cogstruct.spaces.partition import partition
from cogstruct.spaces.patches import Patches
from cogstruct.spaces.surface.layout import Layout
from cogstruct.spaces.surface.mesh import Mesh
from cogstruct.spaces.surface.sites import Sites
from cogstruct.spaces.surface.templates import in_mni, template
from toy_surfaces import STEP, N, sheet, sulcus


def mesh_of(points, triangles):
    return Mesh(points, triangles, np.zeros(len(points), bool), points)


def graph_of(mesh):
    lengths = np.linalg.norm(np.subtract(*mesh.points[mesh.pairs]), axis=1)
    return Graph(mesh.pairs, lengths, mesh.points, np.full(len(mesh.points), 2))


@pytest.fixture(scope="module")
def patches():
    sites = Sites(Layout("gifti", (N, N)))
    return Patches.of(sites, sites.usable, 7.2, "missing")


def test_a_blur_is_a_gaussian_of_the_shortest_path():
    graph = graph_of(mesh_of(*sulcus(1)))
    expected = np.exp(-((floyd_warshall(graph.edges) / 4) ** 2) / 2)
    assert_allclose(graph.blur(np.eye(graph.n_cells), 4), expected, atol=1e-4)


@pytest.mark.parametrize("length", [1.5, 3])
def test_the_prior_is_the_heat_kernel_of_the_laplacian(length):
    """Against the eigenvectors of the cotangent Laplacian, with the DFT's Gaussian spectrum."""
    mesh = mesh_of(*sheet(32, 28, 1))
    stiffness = np.zeros((len(mesh.points),) * 2)
    for a, b, c in (np.roll(mesh.triangles, turn, axis=1).T for turn in range(3)):
        u, v = mesh.points[a] - mesh.points[c], mesh.points[b] - mesh.points[c]
        np.add.at(stiffness, (a, b), np.vecdot(u, v) / np.linalg.norm(np.cross(u, v), axis=1) / 2)
    stiffness += stiffness.T
    values, vectors = eigh(np.diag(stiffness.sum(axis=1)) - stiffness, np.diag(mesh.areas))
    heat = vectors * np.exp(-values * length**2 / 2) @ vectors.T
    heat /= np.sqrt(np.outer(heat.diagonal(), heat.diagonal()))
    found = graph_of(mesh).correlated(np.eye(len(heat)), np.array([length]))
    assert_allclose(found.diagonal(), 1)
    assert np.linalg.eigvalsh(found).min() > -1e-9
    inner = np.linalg.norm(mesh.points - mesh.points.mean(axis=0), axis=1) < 7
    # Paths along edges run up to 15% long, and heat also gathers at the sheet's border.
    assert np.abs(found - heat)[inner].max() < 0.2
    assert np.corrcoef(found.ravel(), heat.ravel())[0, 1] > 0.99


def test_nothing_jumps_a_sulcus():
    points, triangles = sulcus(1)
    graph = graph_of(mesh_of(points / STEP, triangles))
    lip, opposite = 8, graph.n_cells - 8
    assert np.linalg.norm(graph.points[lip] - graph.points[opposite]) < 1
    spike = np.eye(graph.n_cells)[:, [lip]]
    for spread in (graph.blur(spike, 2), graph.correlated(spike, np.array([2]))):
        assert spread[opposite] == 0
        assert spread[lip + 1] > 0.8


def test_nothing_crosses_the_midline_but_the_mirror(patches):
    graph, left = patches.graph, (patches.centres < N).astype(float)[:, None]
    for spread in (graph.blur(left, 3), graph.correlated(left, np.array([4]))):
        assert not spread[left == 0].any()
    lateral = abs(graph.points[:, 0]) > 2
    mirrored = graph.mirrored(graph.points)[lateral]
    assert np.median(np.linalg.norm(mirrored * [-1, 1, 1] - graph.points[lateral], axis=1)) < 0.7


def test_patches_are_connected_and_of_the_size_asked(patches):
    sites, columns = patches.sites, patches.columns
    assert np.array_equal(columns >= 0, sites.usable)
    areas = np.bincount(columns + 1, sites.extents)[1:]
    assert areas.mean() == pytest.approx(7.2**2, rel=0.01)
    assert areas.std() < 0.3 * areas.mean()
    inner = sites.edges.tocoo()
    inner.data[columns[inner.row] != columns[inner.col]] = 0
    inner.eliminate_zeros()
    assert connected_components(inner)[0] == patches.n_columns + np.sum(columns < 0)


def test_a_part_never_joins_two_components():
    points = np.r_[sheet()[0], sheet()[0]]
    mesh = mesh_of(points, np.r_[sheet()[1], sheet()[1] + len(points) // 2])
    parts, centres = partition(graph_of(mesh).edges, points, np.full(len(points), 1e-4))
    assert parts.tolist() == np.repeat([0, 1], len(points) // 2).tolist()
    assert cdist(points[centres], points.mean(axis=0)[None]).max() < 3


def test_subdivision_numbers_vertices_as_fsaverage_does():
    """Every fsaverage begins with the vertices of the one before, so 5 follows from its own 4."""
    fine, _ = template(N)
    ca, bc, c = fine.triangles[5120::3].T
    coarse = np.c_[fine.triangles[:5120, 0], fine.triangles[5122::3, 1], c]
    assert coarse.max() == 2561
    again = mesh_of(fine.points[:2562], coarse).subdivided()
    assert np.array_equal(again.triangles, fine.triangles)
    assert np.median(np.linalg.norm(again.points - fine.points, axis=1)[np.r_[ca, bc]]) < 1.5


@pytest.mark.parametrize("n", [10242, 40962, 163842, 32492])
def test_a_template_has_its_sides_and_its_wall_in_place(n):
    for mesh, side in zip(template(n), (-1, 1), strict=True):
        assert len(mesh.points) == n
        assert np.mean(side * mesh.points[:, 0] > 0) > 0.98
        assert 0.05 < mesh.wall.mean() < 0.1
        # The corpus callosum is no cortex, and the hand's motor area is.
        nearest = KDTree(mesh.points).query([[3 * side, 0, 22], [38 * side, -22, 56]])[1]
        assert mesh.wall[nearest].tolist() == [True, False]
    assert in_mni(template(n))


def test_a_vertex_is_named_on_its_own_side_where_the_atlas_leans_over(patches):
    atlas, points = atlas_for(True, None, None), patches.sites.points[patches.centres]
    medial = np.flatnonzero((abs(points[:, 0]) < 8) & (points[:, 1] < -70))
    sides = np.where(patches.centres[medial] < N, "L", "R").tolist()
    assert [atlas.name_at(point, 3)[-1] for point in points[medial]] != sides
    names = [patches.place(np.array([column]), np.eye(1), atlas)[2] for column in medial]
    assert [each["region"][-1] for each in names] == sides
