"""Every redundancy-free disjunctive form of a truth function."""

from collections.abc import Iterator, Sequence

from cnasql import limits
from cnasql.errors import CnaError
from cnasql.formulas.truth import Space
from cnasql.formulas.values import Condition, Conjunction, Literal, in_order, literal_order


def minimal_forms(space: Space, on: int, off: int, allowed: Sequence[Literal]) -> Iterator[Condition]:
    """The redundancy-free conditions over the allowed literals that hold throughout `on` and nowhere in `off`."""
    primes = _primes(space, on, off, allowed)
    for cover in _irredundant_covers(on, [space.conjunction(prime) & on for prime in primes]):
        yield in_order(primes[i] for i in cover)


def _too_many() -> CnaError:
    return CnaError(
        f"This condition is too intricate, or has more than {limits.MINIMAL_FORMS:,} redundancy-free forms. "
        "Minimalize its parts one by one."
    )


def _primes(space: Space, on: int, off: int, allowed: Sequence[Literal]) -> list[Conjunction]:
    """The shortest conjunctions that exclude all of `off` and hold somewhere in `on`."""
    ordered = sorted(set(allowed), key=literal_order)
    covers = _irredundant_covers(
        off, [off & ~space.tables[literal] for literal in ordered], (on, [space.tables[x] for x in ordered])
    )
    return [tuple(ordered[i] for i in cover) for cover in covers]


def _irredundant_covers(
    target: int, sets: Sequence[int], meet: tuple[int, Sequence[int]] | None = None
) -> Iterator[tuple[int, ...]]:
    """Each choice of sets that covers the target and could lose none. With `meet`, its tables must also intersect."""
    start, tables = meet or (1, [1] * len(sets))
    stack: list[tuple[tuple[int, ...], list[int], int, int, list[int]]] = [
        ((), [], target, start, list(range(len(sets))))
    ]
    steps = found = 0
    while stack:
        chosen, alone, missing, common, free = stack.pop()
        if not missing:
            found += 1
            yield chosen
            continue
        steps += (1 + len(free) + 3 * len(alone)) * (1 + (target.bit_length() >> 14))
        if found > limits.MINIMAL_FORMS or steps > 30 * limits.MINIMAL_FORMS:
            raise _too_many()
        point = missing & -missing
        covering = [i for i in free if sets[i] & point]
        rest = [i for i in free if not sets[i] & point]
        for n, i in enumerate(covering):
            still_alone = [points & ~sets[i] for points in alone]
            if all(still_alone) and common & tables[i]:
                state = [*still_alone, sets[i] & missing], missing & ~sets[i], common & tables[i], rest + covering[:n]
                stack.append(((*chosen, i), *state))
