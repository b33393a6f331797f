"""How well given models fit the data: their measures, attributes and intervals."""
