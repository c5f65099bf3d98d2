"""The search for color classes."""
