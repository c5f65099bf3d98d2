"""Models: the named ones that users write, and the numbered space that estimators see."""
