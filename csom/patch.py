"""Stand in for the minisom package, for code that one cannot edit."""

import sys

from . import minisom


def patch_minisom() -> None:
    """Make ``import minisom`` give csom for the rest of this process.

    Call it before the code that imports minisom: a name that was imported
    earlier keeps its meaning. minisom need not be installed, and pickles that
    it wrote load as csom maps. A second call changes nothing.

    To patch a script and its worker processes too, run it as
    ``python -m csom script.py``.

    Examples
    --------
    >>> csom.patch_minisom()  # doctest: +SKIP
    >>> from minisom import MiniSom  # doctest: +SKIP
    >>> MiniSom is csom.MiniSom  # doctest: +SKIP
    True
    """
    sys.modules["minisom"] = minisom
