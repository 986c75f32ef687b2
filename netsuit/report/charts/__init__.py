"""What a chart needs once it is stored, and so without SciPy or numba."""
