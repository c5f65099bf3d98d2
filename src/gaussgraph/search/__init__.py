"""Searches over graphs and colorings."""
