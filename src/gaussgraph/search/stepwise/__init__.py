"""Stepwise search on the exact likelihood."""
