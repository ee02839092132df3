"""numba's options, the cache of machine code, and SIMD types."""
