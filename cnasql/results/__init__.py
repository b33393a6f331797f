"""`Model` and the results: frozen values that hold tables and the settings that made them, and no connection."""
