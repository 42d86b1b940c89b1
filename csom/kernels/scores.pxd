# The float32 filter scores a bundle of rows against a tile of points, one to a lane.
#
# A score is the distance, squared if Euclidean; for a cosine, it is the squared
# distance between unit vectors. A key is a score's bits, which order as it does, with
# the lowest of them replaced by the number of its tile.

from libc.math cimport fabsf
from libc.string cimport memcpy

from csom.kernels.distance cimport ObservedSquare, Product, Term, merge
from csom.kernels.neighborhood cimport Span
from csom.kernels.packs cimport Frame, Pack
from csom.kernels.simd cimport TILE, larger, muladd

cdef extern from *:
    # The rows whose sums with a tile fit in registers together.
    enum: BUNDLE "(CSOM_VECTOR_BYTES == 16 ? 3 : CSOM_VECTOR_BYTES == 32 ? 6 : 8)"

cdef enum:
    NO_KEY = 0x7FFFFFFF

cdef struct Tiles:
    const float* cells  # [tile][1 + feature][lane], led by what each score adds
    Py_ssize_t count
    int mask  # of the bits in a key that hold the tile
    float error  # see `pack_points`

# What is known of a row's scores: the two lowest keys in each lane.
cdef struct Standing:
    int first[TILE]
    int second[TILE]

# One thread's standings, by row of its pack.
cdef struct Board:
    Standing* standings
    int* bests
    int* limits  # the highest key that the winner may have
    # The same for the runner-up, if it is wanted; otherwise, `bests` and `limits`.
    int* next_bests
    int* last_limits
    const unsigned char* cancelled

cdef Tiles pack_points(
    const Frame* frame, const double[:, ::1] points, const Py_ssize_t[::1] order,
    list owner,
) except *
cdef Board new_board(
    const Pack* pack, bint wants_two, const unsigned char* cancelled, list owner
) except *
cdef void clear_board(const Pack* pack, const Board* board) noexcept nogil
cdef void score_rows(
    const Frame* frame, const Pack* pack, int* rows, Py_ssize_t n_rows,
    const Tiles* tiles, Span span, const Board* board, float* table,
) noexcept nogil
cdef void set_limits(
    const Pack* pack, const Tiles* tiles, const Board* board
) noexcept nogil


cdef inline float add_term(
    Term* kind, float total, float x, float w, float observed
) noexcept nogil:
    if Term is Product:
        return muladd(x, w, total)
    elif Term is ObservedSquare:
        x = muladd(-w, observed, x)
        return muladd(x, x, total)
    else:
        return merge(kind, total, fabsf(x - w))


cdef inline int as_key(float score) noexcept nogil:
    cdef int key
    memcpy(&key, &score, 4)
    return key


cdef inline float as_score(int key) noexcept nogil:
    cdef float score
    memcpy(&score, &key, 4)
    return score


cdef inline float doubt(float score, float norm, float error) noexcept nogil:
    # A unit that is truly as near as one that scored s cannot score more than
    # 2 e (s + N) / (1 - e) above it. The factor 2.5 covers that, the error in N, and
    # the rounding here. The constant covers underflow.
    cdef float tiny = 1e-30, factor = 2.5
    return factor * error * (larger(score, tiny) + norm)
