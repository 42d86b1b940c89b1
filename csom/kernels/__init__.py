"""Typed Cython kernels: arrays in, arrays out, no model state.

Each kernel is compiled once per instruction set, into a folder named after the
set. Importing this package adds the chosen folder to its search path, so that
``csom.kernels.distance`` is the build that suits the processor.
"""

import os

try:
    from csom.kernels.cpu import instruction_sets
except ModuleNotFoundError as error:
    raise ImportError(
        f"csom's kernels are not built in {__path__[0]}. In a checkout, run "
        "`pip install -e .`; to use an installed csom, start Python in another folder."
    ) from error

#: The builds that this processor can run, slowest first.
SUPPORTED = tuple(
    name
    for name in instruction_sets()
    if os.path.isdir(os.path.join(__path__[0], name))
)

#: The build in use.
ACTIVE = os.environ.get("CSOM_SIMD") or SUPPORTED[-1]
if ACTIVE not in SUPPORTED:
    raise ImportError(
        f"CSOM_SIMD is {ACTIVE!r}, but this machine runs only {', '.join(SUPPORTED)}"
    )

__path__.append(os.path.join(__path__[0], ACTIVE))
