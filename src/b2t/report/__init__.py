"""The report: sentences, charts and galleries."""
