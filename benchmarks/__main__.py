"""Run suites and print their tables as Markdown."""

import argparse
import importlib
import os
import pkgutil
import sys
import time
import traceback
from collections.abc import Iterator

from benchmarks import suites
from benchmarks.report import Table

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", metavar="suite", help=f"default: {', '.join(SUITES)}"
    )
    parser.add_argument(
        "--quick", action="store_true", help="tiny workloads, to check that all runs"
    )
    parser.add_argument(
        "--skip", default="", metavar="PEER,...", help="peers to leave out"
    )
    arguments = parser.parse_args()
    for name in arguments.suites:
        if name not in SUITES:
            parser.error(f"no suite {name!r}; choose from {', '.join(SUITES)}")
    return arguments


def tables(name: str) -> Iterator[Table]:
    """Yield a suite's tables, or none if it imports a package that is missing."""
    try:
        suite = importlib.import_module(f"benchmarks.suites.{name}")
    except ModuleNotFoundError as error:
        print(f"Skipped: {error}.\n")
        return
    yield from suite.run()


def main() -> int:
    arguments = parse_arguments()
    os.environ["BENCHMARK_QUICK"] = str(int(arguments.quick))
    os.environ["BENCHMARK_SKIP"] = arguments.skip
    # These pin OpenBLAS to slower kernels, and are read when NumPy is imported.
    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ.pop("OPENBLAS_L2_SIZE", None)

    import csom

    print("# Benchmarks\n\n```")
    csom.show_config()
    print("```\n")
    if arguments.quick:
        print("This is a quick run: its figures mean nothing.\n")

    misses, failures = [], []
    for name in arguments.suites or SUITES:
        print(f"## {name}\n", flush=True)
        start = time.perf_counter()
        try:
            for table in tables(name):
                print(table, end="\n\n", flush=True)
                misses += table.misses()
        except Exception:
            traceback.print_exc()
            failures.append(name)
        print(f"{name}: {time.perf_counter() - start:.0f} s", file=sys.stderr)

    print(f"## Targets missed: {len(misses)}\n")
    for miss in misses:
        print(f"- {miss}")
    if failures:
        print(f"\nSuites that failed: {', '.join(failures)}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
