"""The choice of a penalty."""
