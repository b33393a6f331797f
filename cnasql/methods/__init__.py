"""A module or folder for each method, from a dataset and settings to a result."""
