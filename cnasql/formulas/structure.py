"""What the equivalences of a model imply together: structural redundancy, cycles, functional minimality."""

from collections.abc import Hashable, Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from cnasql.formulas.truth import Space
from cnasql.formulas.values import Asf, Csf, Domain, causes, factors_of, literals, model_literals


def dispensable(equivalences: Sequence[int], full: int) -> tuple[int, list[int]]:
    """Where all equivalences are true, and the positions of those that could each go without changing that."""
    world, one_false = full, 0
    for table in equivalences:
        one_false = (one_false & table) | (world & ~table)
        world &= table
    return world, [i for i, table in enumerate(equivalences) if one_false & table == one_false]


def requirements(asf: Asf, space: Space) -> list[int]:
    """Tables that must each meet a model's world: every value of this asf's factors, and every difference it makes."""
    values = [table for factor in factors_of([asf]) for table in space.values[factor]]
    return list(dict.fromkeys([*space.differences(asf.condition), *values]))


def cyclic(model: Iterable[Asf], by_value: bool = False) -> bool:
    """Whether the graph from causes to outcomes has a cycle. Its nodes are factors or, `by_value`, literals."""
    parents: dict[Hashable, set[Hashable]] = {}
    for asf in model:
        sources = parents.setdefault(asf.outcome if by_value else asf.outcome.factor, set())
        sources.update(literals(asf.condition) if by_value else causes(asf.condition))
    try:
        TopologicalSorter(parents).prepare()
    except CycleError:
        return True
    return False


def linked_groups(model: Csf) -> list[Csf]:
    """The asf of a model, grouped where they share factors."""
    groups: list[tuple[frozenset[str], Csf]] = []
    for asf in model:
        factors, members = factors_of([asf]), (asf,)
        touching = [group for group in groups if group[0] & factors]
        groups = [group for group in groups if not group[0] & factors]
        groups.append((factors.union(*(g[0] for g in touching)), sum((g[1] for g in touching), ()) + members))
    return [members for _, members in groups]


class Structure(NamedTuple):
    """The attributes of a model that need no data."""

    possible: float
    """How many configurations of its factors the model allows."""
    inus: bool
    redundant: bool
    fm_structural: bool


def structure(model: Csf, domain: Domain) -> Structure:
    space = Space(model_literals(model), domain)
    world, spare = dispensable([space.equivalence(asf) for asf in model], space.full)
    redundant = len(model) > 1 and bool(spare)
    inus = (
        not redundant
        and world != space.full
        and all(space.redundancy_free(asf.condition) for asf in model)
        and all(world & table for asf in model for table in requirements(asf, space))
    )
    minimal = not any(_needs_fewer_factors(asf, world, space) for asf in model)
    return Structure(space.count(world), inus, redundant, minimal)


def _needs_fewer_factors(asf: Asf, world: int, space: Space) -> bool:
    used, outcome = causes(asf.condition), space.tables[asf.outcome]
    present, absent = space.ignoring(world & outcome, space.values.keys() - used), world & ~outcome
    return any(not space.ignoring(present, [factor]) & absent for factor in used)


def empirically_minimal(models: Sequence[Csf]) -> list[bool]:
    """For each model, whether no other one explains the same outcomes with only some of its factors."""
    uses = [
        (frozenset(asf.outcome for asf in model), frozenset((a.outcome, f) for a in model for f in causes(a.condition)))
        for model in models
    ]
    minimal: dict[Hashable, set[frozenset[Hashable]]] = {}
    for outcomes, used in sorted(set(uses), key=lambda use: len(use[1])):
        rivals = minimal.setdefault(outcomes, set())
        if not any(rival < used for rival in rivals):
            rivals.add(used)
    return [used in minimal[outcomes] for outcomes, used in uses]
