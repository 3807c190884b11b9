"""A small proof kernel, and the notation in which the proofs are written and shown.

Importing this package loads no solver.
"""
