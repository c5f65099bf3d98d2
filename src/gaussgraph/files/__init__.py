"""Reading files into names and numbers."""
