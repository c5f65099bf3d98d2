"""Estimators, each written once against a space and its moments."""
