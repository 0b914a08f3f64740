"""How often the tests find anything in real maps whose outcomes were shuffled."""

from dataclasses import replace

import numpy as np

from benchmarks import studies
from cogstruct.evaluation.design import Design
from cogstruct.evaluation.evidence import weigh_evidence
from cogstruct.evaluation.permutation import ALPHA, permuted_orders

RUNS = {"woo2014": 400, "stroke": 100}

for name, n_runs in RUNS.items():
    study, stacks = studies.load(name)
    design = Design.of(study, 5, 0)
    tests = [
        weigh_evidence(replace(design, outcome=design.outcome[order]), stacks[1:2], study, 99, seed)
        for seed, order in enumerate(permuted_orders(design.outcome, design.subjects, n_runs, 0))
        if seed  # the first order is the true one
    ]
    voxels = np.mean([found["test"]["significant_voxels"] > 0 for found in tests])
    signal = np.mean([found["test"]["p_value"] <= ALPHA for found in tests])
    print(f"{name}, {n_runs} runs: a voxel in {voxels:.1%}, better than chance in {signal:.1%}")
