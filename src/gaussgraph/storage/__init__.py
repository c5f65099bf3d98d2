"""The file of a saved fit."""
