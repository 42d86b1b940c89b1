# Only other kernels call this one; see narrow.pxd.
