"""Formulas as immutable values, and the logic on them. Nothing here knows of data or SQL."""
