"""Maximum likelihood, and the estimators that approach it."""
