"""A precision matrix for prediction: a mixture of simple estimates, weighted by their score on held-out rows."""
