"""The report of an analysis, as a document."""
