# Threads that share out sweeps of a few microseconds, too short to sleep between.
#
# Each thread owns one share of every sweep, so its tiles stay in its cache. The
# leader takes over any share that has not been started, and waiting threads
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
    # The states of a share.
    IDLE
    OFFERED
    TAKEN
    DISMISSED
    # Shares lie this many cells apart, on cache lines of their own.
    SHARE_STRIDE = 16
    SPINS_PER_YIELD = 1024

ctypedef void (*Job)(void* context, Py_ssize_t share, Py_ssize_t thread) noexcept nogil

cdef struct Crew:
    int64_t* states
    Py_ssize_t size
    Job job
    void* context
    bint alone  # whether the leader does every share itself


cdef inline Crew form_crew(
    Py_ssize_t size, Job job, void* context, list owner
) except *:
    return Crew(
        <int64_t*> allocate(owner, size * SHARE_STRIDE, sizeof(int64_t)),
        size, job, context, False,
    )


cdef inline void try_share(
    const Crew* crew, Py_ssize_t share, Py_ssize_t thread
) noexcept nogil:
    cdef int64_t* state = crew.states + share * SHARE_STRIDE
    if atomic_load(state) == OFFERED and swap_if(state, OFFERED, TAKEN):
        crew.job(crew.context, share, thread)
        atomic_store(state, IDLE)


cdef inline int64_t wait_while(int64_t* state, int64_t a, int64_t b) noexcept nogil:
    cdef int64_t value
    cdef int _spin
    while True:
        for _spin in range(SPINS_PER_YIELD):
            value = atomic_load(state)
            if value != a and value != b:
                return value
        yield_core()


cdef inline void announce(const Crew* crew, int64_t state) noexcept nogil:
    cdef Py_ssize_t share
    for share in range(1, crew.size):
        atomic_store(crew.states + share * SHARE_STRIDE, state)


cdef inline void offer(const Crew* crew) noexcept nogil:
    # Let the helpers start on a job that they may also leave undone, until `recall`.
    if not crew.alone:
        announce(crew, OFFERED)


cdef inline void recall(const Crew* crew) noexcept nogil:
    cdef Py_ssize_t share
    for share in range(1, crew.size):
        if not swap_if(crew.states + share * SHARE_STRIDE, OFFERED, IDLE):
            wait_while(crew.states + share * SHARE_STRIDE, TAKEN, TAKEN)


cdef inline void lead(const Crew* crew) noexcept nogil:
    # Run every share of the job once.
    cdef Py_ssize_t share
    if crew.alone:
        for share in range(crew.size):
            crew.job(crew.context, share, 0)
        return
    announce(crew, OFFERED)
    crew.job(crew.context, 0, 0)
    for share in range(1, crew.size):
        try_share(crew, share, 0)
    for share in range(1, crew.size):
        wait_while(crew.states + share * SHARE_STRIDE, TAKEN, TAKEN)


cdef inline void assist(const Crew* crew, Py_ssize_t share) noexcept nogil:
    while wait_while(crew.states + share * SHARE_STRIDE, IDLE, TAKEN) != DISMISSED:
        try_share(crew, share, share)
