"""Scores for models of one outcome on one set of cases: evidence, prior, and whether each literal earns its place."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cnasql.measures import Floats
from cnasql.methods.discover.differences import Differences
from cnasql.methods.discover.likelihood import TRACE, Cell, Rates
from cnasql.methods.discover.literals import Causes
from cnasql.methods.discover.paths import ALWAYS, NEVER, Candidate, Paths, as_rows
from cnasql.methods.discover.samples import Sample
from cnasql.tally.base import Indices
from cnasql.tally.unions import Unions

SCORE_WEIGHT = 0.8
"""For a fuzzy outcome, the say that its scores have, against the cut data."""
UNSURE = 0.25
"""The most cases that blanks may leave undecided, for each that a model covers."""
WARY = 1 / 3
"""The share of the evidence that holds in the wary reading."""


class Verdict(NamedTuple):
    score: float
    """Evidence plus prior: the log odds of the model against no cause. Minus infinity if it is ruled out."""
    evidence: float
    balanced_evidence: float
    """If one outcome was sampled more heavily than the other."""
    wary_evidence: float
    """If, beside that, the cases are not independent."""
    prior: float
    separation: float
    """The share of the cases with the outcome that it covers, less the share of the others that it covers."""
    redundant: bool
    """Whether it covers the same cases without one of its paths or literals."""
    flawless: bool


class Judge:
    def __init__(
        self, sample: Sample, causes: Causes, paths: Paths, min_difference: float, likelihood: type[Rates] = Rates
    ) -> None:
        self.sample, self.causes, self.paths, self.min_difference = sample, causes, paths, min_difference
        self.prior = causes.prior
        self.whole = sample.whole
        self.rates = likelihood(self.whole)
        self._balanced_rates = likelihood(self._balanced(self.whole))
        self.differences = Differences(min_difference, self.whole, sample.odds_ratio)
        self.verdicts: dict[Candidate, Verdict] = {}

    def judge(self, models: Iterable[Candidate]) -> None:
        """Give each model its verdict, unless it has one."""
        fresh = [model for model in dict.fromkeys(models) if model and model not in self.verdicts]
        if fresh:
            self.verdicts.update(zip(fresh, self._verdicts(fresh), strict=True))

    def ranked(self) -> list[Candidate]:
        """The models that are not ruled out, likeliest first."""
        possible = (model for model, verdict in self.verdicts.items() if verdict.score > -np.inf)
        return sorted(possible, key=lambda model: -self.verdicts[model].score)

    def count(self, unions: Unions) -> Cell:
        """The cut cases in each condition."""
        return self.sample.count(unions)

    def estimate(self, unions: Unions) -> Floats:
        """About the evidence for each condition but the first of each row, whose item must be NEVER."""
        cells = self.count(unions)
        base, inside = Cell(cells.cases[:, :1], cells.hits[:, :1]), Cell(cells.cases[:, 1:], cells.hits[:, 1:])
        estimate = self._with_scores(self.rates.estimate(base, inside), unions._replace(items=unions.items[1:]))
        added = inside.less(base)
        raises = self.differences.of_paths(added, self.whole.less(inside)) >= self.min_difference
        return np.where(raises & (added.hits > TRACE * self.whole.cases), estimate, -np.inf)

    def pooled(self, unions: Unions) -> Floats:
        """The evidence for each condition, if its paths are equally reliable."""
        return self._with_scores(self.rates.with_one_rate(self.count(unions)), unions)

    def _with_scores(self, of_cut: Floats, unions: Unions) -> Floats:
        scores = self.sample.scores
        return of_cut if scores is None else _blended(of_cut, scores.evidence(unions))

    def _verdicts(self, models: list[Candidate]) -> list[Verdict]:
        rows = as_rows(models)
        real = rows != NEVER
        inside, alone, spared, tested = self._cells(rows)
        outside, trace = self.whole.less(inside), TRACE * self.whole.cases

        idle_path = (real & (alone.cases <= trace)).any(axis=1)
        idle_literal = (tested & (spared.cases <= trace)).any(axis=(1, 2))
        roundabout = [path for path in np.unique(rows).tolist() if self.causes.is_roundabout(self.paths.members[path])]
        respelt = np.isin(rows, roundabout).any(axis=1)
        redundant = idle_path | idle_literal | respelt
        lengths = np.maximum(self.paths.lengths(rows), 1)
        needed = self.differences.needed(self.rates.explained(alone) / lengths)
        paths_matter = (self.differences.of_paths(alone, outside.widened()) >= needed) | ~real
        literals_matter = (self.differences.of_literals(alone.widened(), spared) >= needed[..., None]) | ~tested
        separation = inside.hits / self.whole.hits - inside.misses / self.whole.misses
        possible = paths_matter.all(axis=1) & literals_matter.all(axis=(1, 2)) & (separation > TRACE) & ~respelt

        wholes = Unions(self.paths.rows, rows, np.arange(len(rows)), np.full(len(rows), NEVER), np.array([NEVER]))
        unsure, balance = self._unsure(wholes, inside), self._balanced
        evidence = self.rates.evidence(inside, alone, unsure, redundant)
        balanced = self._balanced_rates.evidence(balance(inside), balance(alone), balance(unsure), redundant)
        if self.sample.scores:
            of_scores = self.sample.scores.evidence(wholes)[:, 0]
            evidence, balanced = _blended(evidence, of_scores), _blended(balanced, of_scores)
        wary = balanced * min(WARY, self.rates.wary_cases / float(self._balanced_rates.whole.hits))
        prior = self.prior.of_models(self.paths.rows[rows])
        score = np.where(possible, (evidence + prior).round(7), -np.inf)
        columns = (
            score,
            evidence.round(7),
            balanced.round(7),
            wary.round(7),
            prior,
            separation,
            redundant,
            self.rates.flawless(inside),
        )
        return list(map(Verdict._make, zip(*(column.tolist() for column in columns), strict=True)))

    def _unsure(self, wholes: Unions, inside: Cell) -> Cell:
        """The cases that blanks leave undecided. Where they are many they count as outside, as they will in use."""
        hopeful = self.sample.count_hopefully(wholes)
        unsure = (Cell(hopeful.cases[:, 0], hopeful.hits[:, 0]) if hopeful else inside).less(inside)
        few = unsure.cases <= UNSURE * inside.cases + 1
        return Cell(np.where(few, unsure.cases, 0), np.where(few, unsure.hits, 0))

    def _cells(self, models: Indices) -> tuple[Cell, Cell, Cell, np.ndarray]:
        """Each model's cases; those that each path alone holds; and those that each literal alone keeps out.

        The last array says which places of the literals' cells stand for a literal of a longer path.
        """
        count, width = models.shape
        distinct, inverse = np.unique(models, return_inverse=True)
        shortened = as_rows([self.paths.shortened(path) for path in distinct.tolist()])[inverse.reshape(count, width)]
        stems = np.concatenate([models[..., None], np.full((count, width, 1), NEVER), shortened], axis=2)
        asked = stems > ALWAYS
        asked[:, :, 1] = models != NEVER
        asked[:, 1:, 0] = False
        others = np.where(np.eye(width, dtype=bool), NEVER, models[:, None, :]).reshape(-1, width)
        real = (models != NEVER).ravel()
        model, place, _ = asked.nonzero()
        base = (real.cumsum() - 1)[model * width + place]
        sums = np.zeros((2, *stems.shape))
        counted = self.count(Unions(self.paths.rows, others[real], base, stems[asked], np.array([ALWAYS])))
        sums[:, asked] = np.array(counted)[..., 0]

        inside = sums[:, :, :1, :1]
        alone = Cell(*inside[..., 0]).less(Cell(*np.where(asked[:, :, 1], sums[..., 1], inside[..., 0])))
        return Cell(*inside[..., 0, 0]), alone, Cell(*sums[..., 2:]).less(Cell(*inside)), asked[..., 2:]

    def _balanced(self, cell: Cell) -> Cell:
        """The cases with both outcomes weighted to one size: that of the balanced sample with the same power."""
        whole = self.whole
        hits, misses = cell.hits * (2 * whole.misses / whole.cases), cell.misses * (2 * whole.hits / whole.cases)
        return Cell(hits + misses, hits)


def _blended(of_cut: Floats, of_scores: Floats) -> Floats:
    return (1 - SCORE_WEIGHT) * of_cut + SCORE_WEIGHT * of_scores
