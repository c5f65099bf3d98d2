"""How many rows a model needs."""
