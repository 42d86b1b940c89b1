"""Values that users should not pass, and the check that they do no harm."""

import copy
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from numpy.testing import assert_equal

REFUSALS = (
    ArithmeticError,
    AttributeError,
    LookupError,
    MemoryError,
    TypeError,
    ValueError,
)
EXTREMES = [np.nan, np.inf, -np.inf, 1.7e308, -1.7e308, 1e200, 1e39, 1e-200, 5e-324]


def misaligned(array):
    buffer = bytearray(array.nbytes + 1)
    moved = np.ndarray(array.shape, array.dtype, buffer, offset=1)
    moved[...] = array
    return moved


def read_only(array):
    return np.broadcast_to(array, array.shape)


#: Each keeps the values of an array that has at least one axis.
LAYOUTS = [
    np.array,
    np.asfortranarray,
    misaligned,
    read_only,
    lambda array: np.flip(np.flip(array).copy()),
    lambda array: np.repeat(array, 3, axis=-1)[..., ::3],
    lambda array: np.repeat(array, 2, axis=0)[::2],
    lambda array: array.astype(array.dtype.newbyteorder()),
    lambda array: array.astype(object),
    np.ndarray.tolist,
]
REAL_DTYPES = ["f8", "f4", "f2", "g", "u1", "i1", "i4", "i8", "u8", "?"]

# No number here is a valid count that would take long to run.
OBJECTS = [
    *[None, True, "", "text", b"12", 1j, Decimal("NaN"), Fraction(1, 3), ...],
    *[-(2**63), -1, 0, 1, 2.5, 2**63 - 1, 2**64, 10**400, *EXTREMES],
    *[(), [], {}, {1, 2}, [[]], [[1], [1, 2]], [None] * 3, range(3), len, object()],
    *[(0, 0), (-1, -1), (99, 0), (0, -99), (2**63 - 1, -(2**63)), (0.5, 1), (0, 0, 0)],
    *[{0: (99, 0)}, {-1: (0, 0)}, {0: None}, {(0, 0): {"a": 1}}, {(9, 9): {"a": 1}}],
]


def variations(valid):
    """Yield junk of every sort, and near misses of the value `valid`."""
    yield from OBJECTS
    if not isinstance(valid, np.ndarray):
        yield from (np.array(valid, object), np.ones(2), np.ones((4, 5)))
        return
    yield from (layout(valid) for layout in LAYOUTS)
    yield from (valid.astype(dtype) for dtype in [*REAL_DTYPES, "c16", "U4", "m8[s]"])
    yield from (valid.T.copy(), valid.ravel(), valid[0], valid[np.newaxis], -valid)
    yield from (np.ma.masked_greater(valid, valid.min()), np.zeros_like(valid))
    yield np.broadcast_to(valid[:1], valid.shape)
    for axis, length in enumerate(valid.shape):
        for new_length in 0, 1, length - 1, length + 1, 40:
            yield valid.take(np.arange(new_length), axis, mode="wrap")
    for extreme in EXTREMES:
        spoiled = valid.astype(float)
        spoiled.flat[-1] = extreme
        yield from (spoiled, valid * extreme)


@st.composite
def real_arrays(draw, shape):
    """Draw an array of any real dtype and layout."""
    dtype = np.dtype(draw(st.sampled_from(["f8", "f8", "f4", "f2", "u1", "i8", "?"])))
    array = draw(npst.arrays(dtype, shape))
    return draw(st.sampled_from(LAYOUTS))(array)


def junk(valid):
    """Return a strategy for a value like `valid`, or not like it at all."""
    if not isinstance(valid, np.ndarray):
        return st.just(valid) | st.sampled_from(OBJECTS)
    shapes = npst.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=6)
    nearby = st.tuples(*(st.sampled_from([n, n, n, 0, 1, n + 1]) for n in valid.shape))
    return (
        st.just(valid)
        | real_arrays(nearby)
        | npst.arrays(npst.scalar_dtypes(), shapes)
        | st.sampled_from(OBJECTS)
    )


@contextmanager
def harmless(model, attribute, case):
    """Allow a refusal that leaves the array `attribute` alone, or a finite outcome."""
    before = copy.deepcopy(getattr(model, attribute))
    try:
        yield
    except REFUSALS:
        if isinstance(before, np.ndarray):
            assert_equal(getattr(model, attribute), before, f"changed by {case}")
    except Exception as error:
        error.add_note(f"raised by {case}")
        raise
    else:
        if is_finite(before):
            assert is_finite(getattr(model, attribute)), f"spoiled by {case}"


def is_finite(value):
    is_float = isinstance(value, np.ndarray) and value.dtype.kind == "f"
    return is_float and np.isfinite(value).all()


def public_methods(cls):
    return {n for n in dir(cls) if n[0] != "_" and callable(getattr(cls, n))}
