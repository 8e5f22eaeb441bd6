"""Arrays and tables in, tables out: no files and no networks."""
