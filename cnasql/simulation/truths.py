"""Random redundancy-free ground truths."""

from collections.abc import Sequence

from numpy.random import Generator

from cnasql.errors import CnaError
from cnasql.formulas.structure import structure
from cnasql.formulas.truth import Space
from cnasql.formulas.values import Asf, Condition, Conjunction, Csf, Domain, Literal, in_order, literals


def factor_names(count: int) -> list[str]:
    return [chr(ord("A") + i) if count <= 26 else f"V{i + 1}" for i in range(count)]


def random_condition(rng: Generator, causes: Sequence[str], lengths: Sequence[int], domain: Domain) -> Condition:
    """Conjunctions of these lengths, drawn until their disjunction is not always true, then freed of redundancy."""

    def literal(factor: str) -> Literal:
        levels = domain[factor]
        return (
            Literal(factor, levels[rng.integers(len(levels))])
            if levels
            else Literal(factor, None, bool(rng.integers(2)))
        )

    while True:
        drawn = [tuple(literal(causes[i]) for i in sorted(rng.choice(len(causes), n, replace=False))) for n in lengths]
        space = Space(literals(tuple(drawn)), domain)
        if space.condition(tuple(drawn)) != space.full:
            return in_order(_reduced(rng, drawn, space))


def _reduced(rng: Generator, paths: list[Conjunction], space: Space) -> list[Conjunction]:
    """Delete redundant conjunctions, then redundant literals, at random, until there are none."""
    table = space.condition(tuple(paths))
    while True:
        while spare := [i for i in range(len(paths)) if space.condition((*paths[:i], *paths[i + 1 :])) == table]:
            del paths[spare[rng.integers(len(spare))]]
        changed = False
        while any(options := [[j for j, t in enumerate(space.shortened(path)) if not t & ~table] for path in paths]):
            i = rng.choice([i for i, choices in enumerate(options) if choices])
            j = rng.choice(options[i])
            paths[i] = paths[i][:j] + paths[i][j + 1 :]
            paths, changed = list(dict.fromkeys(paths)), True
        if not changed:
            return paths


def random_model(rng: Generator, domain: Domain, outcomes: int, most_literals: int, most_paths: int) -> Csf:
    """The last factors are the outcomes, and each is caused by factors before it."""
    names = list(domain)
    for _ in range(1000):
        model = []
        for at in range(len(names) - outcomes, len(names)):
            lengths = rng.integers(1, min(most_literals, at) + 1, rng.integers(1, most_paths + 1)).tolist()
            levels = domain[names[at]]
            model.append(
                Asf(
                    random_condition(rng, names[:at], lengths, domain),
                    Literal(names[at], levels[1] if levels else None),
                )
            )
        if outcomes == 1 or structure(tuple(model), domain).inus:
            return tuple(model)
    raise CnaError(f"Found no redundancy-free model of {outcomes} outcomes on {len(names)} factors. Use more factors.")
