"""Exponential families for score matching."""
