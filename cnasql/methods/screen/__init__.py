"""`screen`: from hundreds of factors to a short list."""
