"""`optima`: the best fit that any model could have."""
