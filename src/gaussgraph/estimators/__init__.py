"""Estimators, their existence and their sampling error, written once against a space and its moments."""
