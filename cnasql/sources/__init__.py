"""Sources: from a path, a URL, a connection or a table in memory to a relation in an engine."""
