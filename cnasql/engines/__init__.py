"""Engines: a small adapter and a record of traits for each, behind one door for every statement."""
