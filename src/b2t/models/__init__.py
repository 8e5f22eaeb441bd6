"""Everything that runs a network. Only this package imports torch."""
