"""The public functions: they join the user's names to the numbers below."""
