"""Simulation studies: the two published ones, and their variants."""
