"""`diagnose`: imbalance, diversity, contradictions, and factors that carry no information."""
