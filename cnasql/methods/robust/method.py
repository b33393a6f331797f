"""From a problem and a grid of thresholds to the tables of `robust`."""

import numpy as np

from cnasql.methods.analysis import Method
from cnasql.methods.diagnose.imbalance import imbalance_note
from cnasql.methods.fit.attributes import attributes
from cnasql.methods.robust.robustness import rank_by_robustness
from cnasql.results.robust import RobustFindings, RobustResult
from cnasql.results.tables import marked, table
from cnasql.search.problem import Problem
from cnasql.settings.analyses import RobustSettings


def rank_models(problem: Problem, settings: RobustSettings) -> RobustFindings:
    least_fit = settings.min_con, settings.min_cov
    ranking = rank_by_robustness(problem, settings.grid, settings.max_models, settings.max_per_pair, least_fit)
    catalogue, columns = ranking.catalogue, ranking.columns
    if settings.details:
        models = list(map(catalogue.model, ranking.models))
        columns = columns | attributes(problem.tally, problem.domain, models, problem.cycles_by_value)
    steps = np.array(settings.grid, float)
    of_interest = [solutions.outcome for solutions in catalogue.solutions if problem.named or len(solutions)]
    return RobustFindings(
        models=marked(table(columns), ranking.partial),
        grid=table({"con": steps.repeat(len(steps)), "cov": np.tile(steps, len(steps)), "models": ranking.per_pair}),
        top_formulas=list(map(catalogue.model, ranking.models[: ranking.top])),
        catalogue=catalogue,
        cut_short=ranking.partial,
        notes=tuple(imbalance_note(problem, of_interest)),
    )


robust = Method(RobustSettings, RobustResult, rank_models)
