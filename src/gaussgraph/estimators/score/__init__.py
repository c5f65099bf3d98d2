"""The score matching estimator."""
