"""NumPy archives, for large models."""
