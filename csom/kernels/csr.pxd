# The types of the arrays in a CSR matrix.

from libc.stdint cimport int32_t, int64_t

ctypedef fused index:
    int32_t
    int64_t

ctypedef fused value:
    double
    float
