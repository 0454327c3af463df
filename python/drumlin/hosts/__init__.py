"""A table as a source for other engines. Each host is imported only when it is used."""
