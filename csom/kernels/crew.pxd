# Threads that share out sweeps of a few microseconds, too short to sleep between.
#
# Each thread owns one share of every sweep, so its tiles stay in its cache. One that
# finishes early takes pieces from the end of another's share, and waiting threads
# yield, so a busy machine loses no throughput and no helper is ever required.

from libc.stdint cimport int64_t

from csom.kernels.scratch cimport allocate

cdef extern from * nogil:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    __declspec(dllimport) int __stdcall SwitchToThread(void);
    #define csom_load(p) _InterlockedOr64(p, 0)
    #define csom_store(p, value) _InterlockedExchange64(p, value)
    #define csom_swap_if(p, a, b) (_InterlockedCompareExchange64(p, b, a) == (a))
    #define csom_yield() SwitchToThread()
    #else
    #include <sched.h>
    #define csom_load(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
    #define csom_store(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE)
    #define csom_swap_if(p, a, b) __sync_bool_compare_and_swap(p, a, b)
    #define csom_yield() sched_yield()
    #endif
    """
    int64_t atomic_load "csom_load"(int64_t* cell)
    void atomic_store "csom_store"(int64_t* cell, int64_t value)
    bint swap_if "csom_swap_if"(int64_t* cell, int64_t old, int64_t new)
    void yield_core "csom_yield"()

cdef enum:
    # The states of a helper.
    IDLE
    OFFERED
    TAKEN
    DISMISSED
    SPINS_PER_YIELD = 1024

ctypedef void (*Job)(void* context, Py_ssize_t thread) noexcept nogil

# One thread's state and share, on cache lines of their own.
cdef struct Post:
    int64_t state
    int64_t pieces  # those left: the first, plus 2^32 times the one after the last
    int64_t unused[14]

cdef struct Crew:
    Post* posts
    Py_ssize_t size
    bint alone  # whether the leader does every share itself


cdef inline Crew form_crew(Py_ssize_t size, list owner) except *:
    return Crew(<Post*> allocate(owner, size, sizeof(Post)), size, False)


cdef inline void share_out(const Crew* crew, Py_ssize_t n_pieces) noexcept nogil:
    # Share s has the pieces s, s + size, s + 2 size and so on.
    cdef Py_ssize_t share
    cdef int64_t count
    for share in range(crew.size):
        count = (n_pieces - share + crew.size - 1) // crew.size
        atomic_store(&crew.posts[share].pieces, count << 32)


cdef inline Py_ssize_t claim(
    const Crew* crew, Py_ssize_t share, bint is_own
) noexcept nogil:
    # Returns the share's next piece, or to another thread its last; -1 for none.
    cdef int64_t* cell = &crew.posts[share].pieces
    cdef int64_t left, first, stop
    while True:
        left = atomic_load(cell)
        first, stop = left & 0x7FFFFFFF, left >> 32
        if first == stop:
            return -1
        if swap_if(cell, left, left + 1 if is_own else (stop - 1 << 32) + first):
            return (first if is_own else stop - 1) * crew.size + share


cdef inline int64_t wait_while(int64_t* state, int64_t old) noexcept nogil:
    cdef int64_t value
    cdef int _spin
    while True:
        for _spin in range(SPINS_PER_YIELD):
            value = atomic_load(state)
            if value != old:
                return value
        yield_core()


cdef inline void announce(const Crew* crew, int64_t state) noexcept nogil:
    cdef Py_ssize_t thread
    for thread in range(1, crew.size):
        atomic_store(&crew.posts[thread].state, state)


cdef inline void offer(const Crew* crew) noexcept nogil:
    # Lets each helper run its job once, unless `recall` comes first.
    if not crew.alone:
        announce(crew, OFFERED)


cdef inline void recall(const Crew* crew) noexcept nogil:
    # Returns once no helper is running its job, or can start to.
    cdef Py_ssize_t thread
    cdef int64_t* state
    for thread in range(1, 1 if crew.alone else crew.size):
        state = &crew.posts[thread].state
        if atomic_load(state) != OFFERED or not swap_if(state, OFFERED, IDLE):
            wait_while(state, TAKEN)


cdef inline void assist(
    const Crew* crew, Py_ssize_t thread, Job job, void* context
) noexcept nogil:
    cdef int64_t* state = &crew.posts[thread].state
    while wait_while(state, IDLE) != DISMISSED:
        if swap_if(state, OFFERED, TAKEN):
            job(context, thread)
            atomic_store(state, IDLE)
