# Only other kernels call this one; see packs.pxd.
