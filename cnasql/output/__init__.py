"""Results as text, files, graphs and reports."""
