"""The `b2t` command."""
