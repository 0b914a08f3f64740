"""The seed reaches every random choice."""

import ast

import numpy as np

from cogstruct import BSLClassifier
from projects import ROOT


def test_no_model_or_statistic_has_a_seed_of_its_own():
    folders = [
        ROOT / "workflow/scripts/cogstruct" / n
        for n in ("models", "decoder", "stats", "validation")
    ]
    fixed = [
        f"{file.name}:{node.lineno}"
        for folder in folders
        for file in folder.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.keyword)
        and node.arg in ("seed", "random_state", "rng")
        and isinstance(node.value, ast.Constant)
    ]
    assert not fixed


def test_it_decides_whom_bsl_leaves_out():
    labels = np.arange(40) % 2
    values = np.random.default_rng(0).normal(size=(40, 10)) + labels[:, None] / 2
    models = (BSLClassifier(smoothness=False, sparsity=False, random_state=s) for s in (0, 0, 1))
    first, again, other = (model.fit(values, labels, np.arange(40)).spread_ for model in models)
    assert first == again and abs(other / first - 1) > 0.05
