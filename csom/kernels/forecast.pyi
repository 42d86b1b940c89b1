# Only other kernels call this one; see forecast.pxd.
