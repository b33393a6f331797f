"""Whole structures: which factors are outcomes, and which way the causes run.

A structure gives each factor a model or none, with no cycle, and its evidence is the sum of its models'. Only the
factors that might be outcomes themselves can close a cycle, so an outcome's models are grouped by which of those they
use. A *skeleton* picks one group for each outcome, and a beam search finds the likeliest skeletons.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cnasql.measures import Floats
from cnasql.methods.discover.beliefs import READINGS, normalised
from cnasql.methods.discover.inquiry import Inquiry
from cnasql.methods.discover.likelihood import FLAWLESS
from cnasql.methods.discover.paths import Candidate
from cnasql.tally.base import Indices

MOST_OUTCOMES = 63
"""Factors that may be outcomes of one structure: the bits of a word."""
GROUPS, SKELETONS = 32, 400
LEAST_SEPARATION = 0.5
"""A factor that was not named counts as an outcome only by a model that is right in three cases of four, with its
presence and absence weighted equally: the field's usual least consistency and coverage."""
CONVINCING = 5.0
"""Log odds beyond which more of them change nothing."""
ROUNDS = 3
"""Of searching again for models that close no cycle."""


class Group(NamedTuple):
    """An outcome's models that use the same possible outcomes as causes. The one without models is for no cause."""

    parents: int
    """A bit for each of those factors."""
    models: list[Candidate]
    scores: Floats
    """The log odds of each model, for each reading."""

    @property
    def weight(self) -> Floats:
        return np.logaddexp.reduce(self.scores, axis=1)


NO_CAUSE = Group(0, [], np.zeros((len(READINGS), 1)))


class Structures:
    """The likely skeletons over some outcomes. `price` is the log prior odds that a factor is an outcome."""

    def __init__(self, inquiries: Sequence[Inquiry], named: bool, price: float) -> None:
        self.named, self.price = named, price
        self.ideal = sum(map(_is_flawless, inquiries)) > 1
        """Whether the data seem free of noise. Then one more flawless model is no surprise."""
        odds = {inquiry: self._log_odds(inquiry) for inquiry in inquiries}
        self.log_odds = {inquiry.outcome: value for inquiry, value in odds.items()}
        """For each outcome by itself, that something bears on it."""
        self.inquiries = sorted((one for one in inquiries if odds[one] > 0), key=lambda one: -round(odds[one], 6))
        factors = list(dict.fromkeys(inquiry.factor for inquiry in self.inquiries))
        self.left_out = len(factors[MOST_OUTCOMES:])
        self.bits = {factor: 1 << i for i, factor in enumerate(factors[:MOST_OUTCOMES])}
        self.inquiries = [inquiry for inquiry in self.inquiries if inquiry.factor in self.bits]
        self._weigh()
        for _ in range(ROUNDS):
            if not self._search_again():
                break
            self._weigh()

    def _scored(self, inquiry: Inquiry) -> tuple[list[Candidate], Floats]:
        verdicts = inquiry.judge.verdicts
        models = [m for m in inquiry.judge.ranked() if self.named or verdicts[m].separation >= LEAST_SEPARATION]
        *readings, prior, flawless = (
            np.array([getattr(verdicts[model], name) for model in models])
            for name in ("evidence", "balanced_evidence", "wary_evidence", "prior", "flawless")
        )
        prior = prior + np.where(self.ideal & flawless.astype(bool), -math.log(FLAWLESS), self.price)
        # The other readings doubt which model is right, not whether there is one.
        scores = np.array(readings) + prior
        totals = np.logaddexp.reduce(scores, axis=1, keepdims=True) if models else scores
        return models, scores + np.maximum(np.minimum(totals[:1], CONVINCING) - totals, 0)

    def _log_odds(self, inquiry: Inquiry) -> float:
        return float(np.logaddexp.reduce(self._scored(inquiry)[1][0], initial=-np.inf))

    def parents(self, inquiry: Inquiry, model: Candidate) -> int:
        return sum(self.bits.get(factor, 0) for factor in inquiry.factors(model)) if len(self.bits) > 1 else 0

    def _groups(self, inquiry: Inquiry) -> list[Group]:
        models, scores = self._scored(inquiry)
        members = defaultdict(list)
        for i, model in enumerate(models):
            members[self.parents(inquiry, model)].append(i)
        # Groups come best first, so one whose parents include an earlier one's is a rival, and never a way out.
        found = list(members)
        ways_out = [bits for i, bits in enumerate(found) if not any(bits & other == other for other in found[:i])]
        kept = dict.fromkeys([*found[: GROUPS // 2], *ways_out[:GROUPS]])
        return [NO_CAUSE, *(Group(bits, [models[i] for i in members[bits]], scores[:, members[bits]]) for bits in kept)]

    def _weigh(self) -> None:
        self.groups = list(map(self._groups, self.inquiries))
        factors = [inquiry.factor for inquiry in self.inquiries]
        # The levels of one factor repeat each other's evidence: the last follows from the rest.
        shares = [max(1, factors.count(factor) - 1) / factors.count(factor) for factor in factors]
        weights = [
            share * np.array([group.weight for group in groups])
            for groups, share in zip(self.groups, shares, strict=True)
        ]
        nodes = [self.bits[factor].bit_length() - 1 for factor in factors]
        parents = [np.array([group.parents for group in groups]) for groups in self.groups]
        self.skeletons, self._effects = best_skeletons(nodes, parents, [weight[:, 0] for weight in weights])
        totals = np.zeros((len(self.skeletons), len(READINGS)))
        for weight, picked in zip(weights, self.skeletons.T, strict=True):
            totals += weight[picked]
        self.chances = np.array([chance * normalised(totals[:, i]) for i, chance in enumerate(READINGS)])
        """Of each reading and skeleton."""

    def _search_again(self) -> bool:
        """Where an outcome's best models would close a cycle, search for others. Returns whether any were sought."""
        searched = False
        for inquiry, groups in zip(self.inquiries, self.groups, strict=True):
            effects = int(self._effects[self.bits[inquiry.factor].bit_length() - 1])
            if groups[1].parents & effects:
                searched |= inquiry.search([factor for factor, bit in self.bits.items() if bit & effects])
        return searched

    def models_of(self, place: int, among: np.ndarray | slice = slice(None)) -> tuple[list[Candidate], Floats]:
        """One outcome's models and their probabilities, over all skeletons or given that it is one of some."""
        groups, chances = self.groups[place], self.chances[:, among]
        of_group = np.array([np.bincount(self.skeletons[among, place], row, len(groups)) for row in chances])
        shares = [of_group[:, i] @ np.exp(group.scores - group.weight[:, None]) for i, group in enumerate(groups) if i]
        return [model for group in groups for model in group.models], np.concatenate(shares) / chances.sum()

    def chance_of_link(self, cause: int, effect: int) -> float:
        """The probability that one factor is in a model of another."""
        linked = np.zeros(len(self.skeletons), bool)
        for inquiry, groups, picked in zip(self.inquiries, self.groups, self.skeletons.T, strict=True):
            if inquiry.factor == effect:
                linked |= np.array([bool(group.parents & self.bits[cause]) for group in groups])[picked]
        return float(self.chances[:, linked].sum())


def _is_flawless(inquiry: Inquiry) -> bool:
    return any(verdict.flawless and verdict.score > -1 for verdict in inquiry.judge.verdicts.values())


def best_skeletons(nodes: list[int], parents: list[Indices], weights: list[Floats]) -> tuple[Indices, Indices]:
    """The best acyclic choices of a group for each outcome, and in the very best each node's effects, as bits.

    Outcomes are taken in turn. A partial choice is ranked by its weight plus the most that each later outcome could
    still add without closing a cycle.
    """
    picked, total = np.zeros((1, 0), np.intp), np.zeros(1)
    effects = 1 << np.arange(max(nodes, default=-1) + 1)[None]
    for place, node in enumerate(nodes):
        state, group = (effects[:, node, None] & parents[place] == 0).nonzero()
        picked, total = np.column_stack([picked[state], group]), total[state] + weights[place][group]
        effects = effects[state]
        effects |= np.where(effects & parents[place][group, None], effects[:, node, None], 0)
        hope = total.copy()
        for later in range(place + 1, len(nodes)):
            hope += np.where(effects[:, nodes[later], None] & parents[later], 0, weights[later]).max(axis=1)
        best = np.argsort(-hope.round(6), kind="stable")[:SKELETONS]
        picked, total, effects = picked[best], total[best], effects[best]
    return picked, effects[0]
