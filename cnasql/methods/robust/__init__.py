"""`robust`: the analysis over a grid of thresholds, ranked by robustness."""
