"""Timing, and printing a ratio."""

import time
from collections.abc import Callable
from typing import Any


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The least CPU time of the repeats, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def show(work: str, peer: str, ratio: float, note: str) -> None:
    print(f"{work} | {peer} | {ratio:.2f}× | {note}", flush=True)
