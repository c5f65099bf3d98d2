"""The default search with hidden factors."""
