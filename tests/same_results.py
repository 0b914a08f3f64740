"""For make check-conda and check-slurm: same_results.py REFERENCE OTHER ENVIRONMENT"""

import json
import sys
from pathlib import Path

from cogstruct.tables import read_table

# Another build of BLAS rounds differently, which can tip a close choice in a fold.
TOLERANCE = 0.02

reference, other, environment = map(Path, sys.argv[1:])
first, second = (
    read_table(folder / "tables/scores.tsv")
    .query("n_topics == 'selected' and metric == 'accuracy'")
    .set_index("model")["value"]
    for folder in (reference, other)
)
gaps = (second - first).abs()
print(f"Differences in accuracy:\n{gaps.to_string()}")
assert (gaps <= TOLERANCE).all()
origins = json.loads((other / "provenance.json").read_text())["imported_from"]
del origins["cogstruct"]  # always the copy beside the scripts
print("Libraries came from", *set(origins.values()))
assert all(Path(origin).is_relative_to(environment.resolve()) for origin in origins.values())
