"""`solution`: one model laid against the cases."""
