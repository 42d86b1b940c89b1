# Only other kernels call this one; see pruning.pxd.
