"""Draws whole studies at random, and holds every kind of claim against their known truth."""

import argparse
import os
import sys
from concurrent.futures import Executor, ProcessPoolExecutor
from itertools import islice
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from benchmarks.validity.batches import BATCHES, Case, cases, scored
from benchmarks.validity.rates import PROMISES, TRAITS, breaks, overview, rate_table
from benchmarks.validity.recipes import REAL_NOISE, SIMULATED_NOISE, Recipe
from benchmarks.validity.shrinking import shrunk

REDRAWS = 30  # of one recipe, to tell whether it fails
SUSPECTS = 8  # of a failing trait's studies, the worst, whose recipes are drawn again
SEEDS_PER_BATCH = 100_000


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-validity OPTIONS=", description=__doc__)
    parser.add_argument("--batches", nargs="+", choices=BATCHES, default=list(BATCHES))
    parser.add_argument("--share", type=float, default=1, help="of each batch's studies to run")
    parser.add_argument("--seed", type=int, default=1, help="another gives other studies")
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--outdir", type=Path, default=Path("results/validity"))
    given = parser.parse_args()
    noises = [*SIMULATED_NOISE, *(REAL_NOISE if "COGSTRUCT_TEST_DATA" in os.environ else ())]
    given.outdir.mkdir(parents=True, exist_ok=True)
    print(f"Noise: {', '.join(noises)}. Outcomes and effects are simulated.")
    n_failed = 0
    with ProcessPoolExecutor(given.cores) as pool:
        for name in given.batches:
            first = (given.seed * len(BATCHES) + list(BATCHES).index(name)) * SEEDS_PER_BATCH
            size = max(round(given.share * BATCHES[name].size), 1)
            drawn = list(islice(cases(BATCHES[name], noises, first), size))
            studies = pd.DataFrame(tqdm(pool.map(scored, drawn), name, size, disable=None))
            studies.to_csv(given.outdir / f"{name}_studies.tsv", sep="\t", index=False)
            rates = rate_table(studies)
            rates.to_csv(given.outdir / f"{name}_rates.tsv", sep="\t", index=False)
            print(f"\n{name}\n{overview(rates).round(3).to_string(na_rep='')}", flush=True)
            for claim, failures in rates[rates["failed"]].groupby("claim"):
                print(f"\nFAILED\n{failures.to_string(index=False)}", flush=True)
                _, trait, value, *_ = failures.sort_values("n").iloc[0]
                own = studies if trait == "all" else studies[studies[TRAITS + trait] == value]
                print(_smallest(claim, own[claim].dropna().astype(float), drawn, pool), flush=True)
                n_failed += 1
    sys.exit(bool(n_failed))


def _smallest(claim: str, outcomes: pd.Series, drawn: list[Case], pool: Executor) -> str:
    promise = PROMISES[claim]
    worst = outcomes.sort_values(ascending=outcomes.mean() < promise.low).index[:SUSPECTS]
    for case in (drawn[index] for index in worst):

        def fails(recipe: Recipe, case: Case = case) -> bool:
            again = [Case(recipe, case.model, case.seed + k) for k in range(1, REDRAWS + 1)]
            found = pd.DataFrame(pool.map(scored, again)).get(claim, pd.Series())
            return breaks(promise, found.dropna().astype(float))

        if fails(case.recipe):
            return f"It still fails for {case.model} in {shrunk(case.recipe, fails)}."
    return f"None of its {len(worst)} worst recipes fails by itself in {REDRAWS} new draws."


if __name__ == "__main__":
    main()
