"""Laws of matrices on a given graph."""
