"""Pictures and files made from names and numbers."""
