"""Options of a run, kept in the environment so that child processes share them."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
QUICK = os.environ.get("BENCHMARK_QUICK") == "1"
SKIPPED_PEERS = os.environ.get("BENCHMARK_SKIP", "").split(",")


def scaled(count: int) -> int:
    """Return a number of rows or steps, cut down in a quick run."""
    return min(count, max(count // 100, 20)) if QUICK else count
