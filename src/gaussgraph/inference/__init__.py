"""Sampling errors and tests."""
