"""The long tail of the portable kernels: ops that are written in terms of other ops."""
