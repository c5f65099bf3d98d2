"""Wishart laws and posteriors over graphs."""
