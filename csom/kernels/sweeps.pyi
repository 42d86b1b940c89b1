# Only other kernels call this one; see sweeps.pxd.
