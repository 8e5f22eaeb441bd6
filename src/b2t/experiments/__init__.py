"""The paper's tables and the refitting of a user's model, each put together from the methods."""
