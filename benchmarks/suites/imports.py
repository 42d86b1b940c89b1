"""The time that importing takes."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.peers import installed
from benchmarks.report import Table, duration
from benchmarks.timing import best_time


def import_time(module: str) -> float:
    command = [sys.executable, "-c", f"import {module}"]
    return best_time(partial(subprocess.run, command, check=True), budget=1.5)


def run() -> Iterator[Table]:
    table = Table("Import", "A whole process that imports the package and ends.")
    theirs = import_time("minisom") if installed("minisom") else None
    floor = {"NumPy alone": duration(import_time("numpy"))}
    table.add("`import`", import_time("csom"), theirs, 1, floor)
    yield table
