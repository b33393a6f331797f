"""From a dataset to the table of `optima`."""

import numpy as np
import pyarrow as pa

from cnasql.dataset.dataset import Dataset
from cnasql.errors import CnaError
from cnasql.formulas.notation import quote
from cnasql.formulas.values import Asf, complexity
from cnasql.measures import score
from cnasql.methods.about import about
from cnasql.methods.optima.frontier import find_optima
from cnasql.results.analysis import Question
from cnasql.results.listing import Listing
from cnasql.results.tables import table
from cnasql.search.problem import pose
from cnasql.settings.inspecting import OptimaSettings
from cnasql.spelling import option
from cnasql.tally.rows import configuration_tally


def optima(dataset: Dataset, settings: OptimaSettings) -> Listing:
    with dataset.cases(settings, settings.outcome) as cases:
        vocabulary = cases.vocabulary
        if fuzzy := [factor.name for factor in cases.population.factors if factor.kind == "fuzzy"]:
            cuts = option("calibrate", [f"{quote(name)} >= 0.5" for name in fuzzy])
            raise CnaError(f"optima needs crisp or multi-value data, and {fuzzy[0]} is fuzzy. Cut the scores: {cuts}.")
        if vocabulary.incomplete:
            raise CnaError(f"optima needs a value for every factor in every case. Use {option('missing', 'drop')}.")
        tally, summary = configuration_tally(cases), about(cases)
    problem, tables = pose(tally, settings), []
    for outcome in problem.outcomes:
        counts, conditions = find_optima(tally, outcome, problem.pair)
        models = [(Asf(condition, vocabulary.literals[outcome]),) for condition in conditions]
        columns = {
            "condition": list(map(vocabulary.notation.model, models)),
            "outcome": [vocabulary.spelling[outcome]] * len(models),
            "con": score(problem.pair.con, counts),
            "cov": score(problem.pair.cov, counts),
            "complexity": np.array(list(map(complexity, models)), np.int64),
        }
        tables.append(table(columns | counts._asdict()))
    return Listing(settings=settings, about=summary, question=Question.of(problem), rows=pa.concat_tables(tables))
