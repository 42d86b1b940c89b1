"""Batch training on real data and on noise, beside the fastest peer."""

from collections.abc import Iterator

from benchmarks.report import Table
from benchmarks.suites.batch import against_peer


def run() -> Iterator[Table]:
    for kind in ["real", "noise"]:
        yield against_peer("fastersom", kind)
