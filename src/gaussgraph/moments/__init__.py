"""Sources of second moments: a matrix, or rows."""
