"""Sparse linear algebra: arrays in, arrays out."""
