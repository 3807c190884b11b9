"""Each theorem as an exact check of one model."""
