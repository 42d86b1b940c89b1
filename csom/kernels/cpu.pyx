"""Which instruction sets the processor and the operating system support."""

cdef extern from *:
    """
    #if defined(_M_X64) && defined(_MSC_VER)
    #include <intrin.h>
    #define csom_cpuid(leaf, r) __cpuidex((int *)(r), leaf, 0)
    #define csom_xgetbv(r) (r[0] = (unsigned)_xgetbv(0))
    #elif defined(__x86_64__)
    #include <cpuid.h>
    #define csom_cpuid(leaf, r) __cpuid_count(leaf, 0, r[0], r[1], r[2], r[3])
    #define csom_xgetbv(r) __asm__ volatile("xgetbv" : "=a"(r[0]), "=d"(r[3]) : "c"(0))
    #else
    #define csom_cpuid(leaf, r) (r[0] = 0)
    #define csom_xgetbv(r) (r[0] = 0)
    #endif
    """
    void cpuid "csom_cpuid"(int leaf, unsigned int* registers)
    void xgetbv "csom_xgetbv"(unsigned int* registers)


cdef bint has_bits(unsigned int register, tuple bits):
    return all([register >> bit & 1 for bit in bits])


def instruction_sets():
    """Return the names of the builds that can run here, slowest first."""
    cdef unsigned int[4] basic, extended, saved
    cpuid(0, basic)
    if basic[0] < 7:
        return ("baseline",)
    cpuid(1, basic)
    if not has_bits(basic[2], (12, 27, 28)):  # FMA, OSXSAVE, AVX
        return ("baseline",)
    cpuid(7, extended)
    xgetbv(saved)  # the registers that the operating system preserves
    if not (has_bits(extended[1], (5,)) and has_bits(saved[0], (1, 2))):
        return ("baseline",)
    # AVX-512 F, DQ, BW and VL
    if not (has_bits(extended[1], (16, 17, 30, 31)) and has_bits(saved[0], (5, 6, 7))):
        return ("baseline", "avx2")
    return ("baseline", "avx2", "avx512")
