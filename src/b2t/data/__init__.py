"""Everything that reads data sets, tables and images from disk."""
