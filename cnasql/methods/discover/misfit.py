"""Whether the data are Boolean at all.

If a model is the truth, no literal tells anything more about the outcome once it is known which paths hold. Where many
factors each add a little, as in most raw tables, some still do.
"""

import math

from cnasql.methods.discover.judging import Judge
from cnasql.methods.discover.likelihood import TRACE, Cell
from cnasql.methods.discover.paths import ALWAYS, NEVER, Candidate, less_one

MARGIN = 4.0
"""In nats: the best of all literals gets this far beyond what chance gives in fewer than one Boolean table in 200."""


def is_only_rough(judge: Judge, model: Candidate, design_effect: float = 1.0) -> bool:
    """Cochran, Mantel and Haenszel's test of each literal, among the cases of each path alone and those of none."""
    paths, literals = judge.paths, judge.causes.coarse
    places = [*zip(less_one(model), model, strict=True), (model, ALWAYS)]
    unions = paths.unions(places, [NEVER, ALWAYS, *paths.of_literals(literals)])
    cells = judge.count(unions)
    added = cells.less(Cell(cells.cases[:, :1], cells.hits[:, :1]))
    stratum, holding = Cell(added.cases[:, 1:2], added.hits[:, 1:2]), Cell(added.cases[:, 2:], added.hits[:, 2:])
    share = holding.cases / (stratum.cases + TRACE)
    excess = (holding.hits - share * stratum.hits).sum(axis=0)
    variance = (share * (1 - share) * stratum.hits * stratum.misses / (stratum.cases + TRACE)).sum(axis=0)
    # The added half case keeps a literal that holds in one or two odd cases from passing for a pattern.
    return bool((excess**2 / (variance + 0.5)).max() / design_effect / 2 > math.log(len(literals)) + MARGIN)
