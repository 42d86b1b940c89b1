"""The same jobs on each instruction set that this processor has."""

from collections.abc import Iterator

from benchmarks.core_jobs import core_times
from benchmarks.report import Table
from csom.kernels import SUPPORTED


def times(instruction_set: str) -> dict[str, float]:
    return core_times(CSOM_SIMD=instruction_set) if instruction_set in SUPPORTED else {}


def run() -> Iterator[Table]:
    avx2 = times("avx2")
    for other, target in [("baseline", None), ("avx512", 0.5)]:
        table = Table(f"The avx2 build against {other}", ours="avx2", peer=other)
        theirs = times(other)
        if avx2 and theirs:
            for case in avx2:
                table.add(case, avx2[case], theirs[case], target)
            table.add_mean(target=target)
        else:
            table.add("not on this processor", None, None, target)
        yield table
