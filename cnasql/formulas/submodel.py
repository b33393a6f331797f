"""Submodel relations between models."""

from collections.abc import Sequence
from functools import lru_cache

from cnasql.formulas.minimal import minimal_forms
from cnasql.formulas.parser import both, either
from cnasql.formulas.structure import cyclic
from cnasql.formulas.truth import Space
from cnasql.formulas.values import Asf, Condition, Csf, Domain, Literal, causes, factors_of, literals, model_literals


@lru_cache(maxsize=1 << 16)
def matchable(options: tuple[int, ...]) -> bool:
    """Whether each item can have a partner to itself, given each one's possible partners as a bit mask."""
    owner: dict[int, int] = {}
    partner: dict[int, int] = {}
    for item in range(len(options)):
        reached_from: dict[int, int] = {}
        queue, seen, free = [item], 0, 0
        while queue and not free:
            current = queue.pop()
            while not free and (rest := options[current] & ~seen):
                bit = rest & -rest
                seen |= bit
                reached_from[bit] = current
                if bit in owner:
                    queue.append(owner[bit])
                else:
                    free = bit
        if not free:
            return False
        while free:
            current = reached_from[free]
            owner[free] = current
            partner[current], free = free, partner.get(current, 0)
    return True


@lru_cache(maxsize=1 << 16)
def fits_within(small: Condition, large: Condition) -> bool:
    """Whether the conjunctions of one condition are subsets of distinct conjunctions of another."""
    hosts = [set(conjunction) for conjunction in large]
    return matchable(tuple(sum(1 << i for i, host in enumerate(hosts) if host.issuperset(c)) for c in small))


def is_submodel(x: Csf, y: Csf) -> bool:
    return all(any(a.outcome == b.outcome and fits_within(a.condition, b.condition) for b in y) for a in x)


class CausalTarget:
    """A model, ready to be asked which others are its causal submodels."""

    def __init__(self, model: Csf, domain: Domain) -> None:
        self.model = model
        self._domain = domain
        self._cyclic = cyclic(model)
        self._forms: dict[tuple[Asf, frozenset[Literal]], list[Condition]] = {}

    def includes(self, x: Csf) -> bool:
        if self._cyclic or cyclic(x):
            return is_submodel(x, self.model)
        if not all(self._explains(asf, factors_of(x)) for asf in x):
            return False
        flat = [Asf(substitute(asf.condition, x, self._domain), asf.outcome) for asf in x]
        return all(
            any(self._explains(Asf(form, new.outcome), factors_of([new])) for form in _forms(new, x, self._domain))
            for old, new in zip(x, flat, strict=True)
            if old != new
        )

    def _explains(self, asf: Asf, mentioned: frozenset[str]) -> bool:
        mediators = tuple(link for link in self.model if link.outcome.factor not in mentioned)
        for target in self.model:
            if target.outcome == asf.outcome:
                if fits_within(asf.condition, target.condition):
                    return True
                key = target, frozenset(mediator.outcome for mediator in mediators)
                if key not in self._forms:
                    expanded = Asf(substitute(target.condition, mediators, self._domain), target.outcome)
                    self._forms[key] = [] if expanded == target else _forms(expanded, self.model, self._domain)
                if any(fits_within(asf.condition, form) for form in self._forms[key]):
                    return True
        return False


def _forms(asf: Asf, model: Csf, domain: Domain) -> list[Condition]:
    """The redundancy-free forms of an asf's condition where a model is true."""
    space = Space([*model_literals(model), *literals(asf.condition)], domain)
    world, table = space.world(model), space.condition(asf.condition)
    return list(minimal_forms(space, world & table, world & ~table, list(literals(asf.condition))))


def substitute(condition: Condition, definitions: Sequence[Asf], domain: Domain) -> Condition:
    """Replace the outcomes of some acyclic asf by their conditions, until none is left."""
    known = {asf.outcome: asf.condition for asf in definitions}
    if causes(condition).isdisjoint(outcome.factor for outcome in known):
        return condition

    def expand(literal: Literal) -> Condition:
        if literal in known:
            return substitute(known[literal], definitions, domain)
        for outcome, definition in known.items():
            if negation(outcome, domain) == ((literal,),):
                opposite = both([((),), *(either([negation(part, domain) for part in c]) for c in definition)])
                return substitute(opposite, definitions, domain)
        return ((literal,),)

    return either([both([((),), *map(expand, conjunction)]) for conjunction in condition])


def negation(literal: Literal, domain: Domain) -> Condition:
    levels = domain[literal.factor]
    if levels is None or literal.compares or not literal.present:
        return ((literal.negated(),),)
    return tuple((Literal(literal.factor, level),) for level in levels if level != literal.level)
