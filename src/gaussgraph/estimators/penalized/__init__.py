"""Estimators with an L1 penalty."""
