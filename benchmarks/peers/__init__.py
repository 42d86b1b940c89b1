"""Adapters that time other libraries. Each imports its library only when called."""

from importlib.util import find_spec

from benchmarks.settings import SKIPPED_PEERS


def installed(module: str) -> bool:
    """Return whether a peer is there to run, and not left out by ``--skip``."""
    return module not in SKIPPED_PEERS and find_spec(module) is not None
