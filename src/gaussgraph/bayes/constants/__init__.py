"""Normalizing constants."""
