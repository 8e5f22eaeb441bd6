"""The user's own classifier, one module per way to supply it."""
