# Only other kernels call this one; see contest.pxd.
