"""How each type of result reads: its header and its sections. A module here registers its types with `view`."""

from cnasql.output.views import cna, discover, listings, robust, sensitivity, solution, study

__all__ = ["cna", "discover", "listings", "robust", "sensitivity", "solution", "study"]
