"""Ground truths, data made from them, and scores for models against them."""
