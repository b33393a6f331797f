"""Factors: the role of each column, its levels and calibration, and conditions compiled to SQL."""
