# Only other kernels call this one; see scores.pxd.
