"""Code that numba compiles, and its cache."""
