"""From cases to sums: the weighted table, and the two tallies that count over it."""
