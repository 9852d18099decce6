"""Tiling records, which hosts fill and kernels read. Their header needs no other, so plain C++ can include it."""
