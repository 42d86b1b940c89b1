# Only other kernels call this one; see lvq_search.pxd.
