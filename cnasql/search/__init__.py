"""The one search for msc, asf and csf. It asks a tally for sums and knows no engine."""
