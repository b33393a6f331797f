"""A source with its factors: checked, grouped, and reusable."""
