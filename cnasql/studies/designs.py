"""The data sets of each study, for one seeded ground truth. docs/studies.md gives the recipes and their sources."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from cnasql.formulas.values import Asf, causes
from cnasql.simulation.truths import factor_names, random_condition
from cnasql.simulation.world import Values, World, size, take
from cnasql.studies.samples import OUTCOME, RATIOS, Pools, Sample, presence, vocabulary_of

ERRORS = ("outcome", "one-sided", "causes", "omitted")
"""Where the noise of the measures design comes from. The published study has only the first."""


def _world(rng: Generator, factors: int, kind: str, usable: int, lengths: list[int]) -> World:
    names = factor_names(factors)
    vocabulary = vocabulary_of(tuple(names), kind)
    chosen = sorted(rng.choice(names[1:], usable, replace=False).tolist())
    return World(
        vocabulary, (Asf(random_condition(rng, chosen, lengths, vocabulary.domain), presence(vocabulary, OUTCOME)),)
    )


def _until_varied(world: World, draw: Callable[[], Values]) -> Values:
    """Draw again while the outcome is constant."""
    while True:
        values = draw()
        if 0 < world.high(values, world.truth[0].outcome).mean() < 1:
            return values


def _fragment(rng: Generator, world: World, values: Values, configurations: np.ndarray, kept: int) -> Values:
    """Keep the rows of some of the configurations. `configurations` has each row's."""
    return _until_varied(
        world, lambda: take(values, np.isin(configurations, rng.choice(world.configurations, kept, replace=False)))
    )


def measures(rng: Generator, kind: str, errors: str) -> Iterator[Sample]:
    """De Souter and Baumgartner's design: noisy, fragmented data at nine prevalences."""
    factors = int(rng.integers(5, 8)) - (kind == "multi-value")
    while True:
        length, bound = int(rng.integers(1, 4)), rng.integers(3, 6)
        world = _world(rng, factors, kind, factors - 1, [length] * int(rng.integers(1, bound + 1)))
        used = sorted(causes(world.truth[0].condition))
        if errors != "omitted" or len(used) > 1:
            break

    count, numbers = world.configurations, np.arange(world.configurations)
    values = _fragment(
        rng, world, world.cases(rng, numbers), numbers, count - round(rng.integers(20, 51) / 100 * count)
    )
    copies = rng.integers(size(values), size=max(0, rng.integers(2 ** (factors - 2), 201) - size(values)))
    clean = take(values, np.concatenate([np.arange(size(values)), copies]))
    noise = rng.integers(1, 31) / 100
    values = _until_varied(world, lambda: _spoiled(rng, world, clean, noise, errors))

    hidden = frozenset([str(rng.choice(used))] if errors == "omitted" else [])
    pools = Pools(world, values, world.truth[0].outcome)
    return (Sample("", "outcome", ratio, world, pools.grown(rng, ratio), hidden) for ratio in RATIOS)


def _spoiled(rng: Generator, world: World, values: Values, noise: float, errors: str) -> Values:
    outcome = world.truth[0].outcome
    if errors == "outcome":
        return world.with_noise(rng, values, noise)
    if errors == "one-sided":  # twice the share of one class, so that the noise is about the same
        rows = np.flatnonzero(world.high(values, outcome) == rng.integers(2))
        return world.flipped(rng, values, outcome, rng.choice(rows, int(2 * noise * len(rows)), replace=False))
    for factor in world.exogenous if errors == "causes" else ():
        rows = np.flatnonzero(rng.random(size(values)) < noise / 2)
        values = world.flipped(rng, values, presence(world.vocabulary, factor.name), rows)
    return values


def imbalance(rng: Generator, kind: str, errors: str) -> Iterator[Sample]:
    """Swiatczak and Baumgartner's design: the ratio of the outcome, a cause or a non-cause, in four experiments."""
    world = _world(rng, 6, kind, 4, rng.integers(2, 4, rng.integers(2, 4)).tolist())
    used = causes(world.truth[0].condition)
    others = [factor.name for factor in world.exogenous if factor.name not in used]
    legs = {"outcome": OUTCOME, "cause": str(rng.choice(sorted(used))), "non-cause": str(rng.choice(others))}

    count = world.configurations
    numbers = np.concatenate([np.arange(count), rng.integers(count, size=count * 18 // 32)])
    ideal = world.cases(rng, numbers)
    noise, share = rng.uniform(0, 0.3), rng.uniform(0.5, 0.8)
    noisy = _until_varied(world, lambda: _spoiled(rng, world, ideal, noise, errors))
    bases = {
        "1": _fragment(rng, world, take(ideal, numbers[:count]), numbers[:count], round(share * count)),
        "2": noisy,
        "3": _fragment(rng, world, noisy, numbers, round(share * count)),
        "4": noisy,
    }
    for experiment, base in bases.items():
        for leg, factor in legs.items():
            pools = Pools(world, base, presence(world.vocabulary, factor))
            move = pools.resampled if experiment == "4" else pools.grown
            yield from (Sample(experiment, leg, ratio, world, move(rng, ratio)) for ratio in RATIOS)


def noise(rng: Generator, kind: str, errors: str) -> Iterator[Sample]:
    """Independent factors, so that every model is a false one."""
    for factors in (6, 30):
        vocabulary = vocabulary_of((OUTCOME, *(f"V{i}" for i in range(1, factors))), kind)
        world = World(vocabulary, ())
        for prevalence in (0.5, 0.15):
            for rows in (30, 64, 1000, 100_000):
                levels = [rng.random(rows) < prevalence, *(rng.integers(r, size=rows) for r in world.radices[1:])]
                values = world.completed(rng, [level.astype(np.uint8) for level in levels])
                yield Sample(f"{factors} factors", f"prevalence {prevalence}", rows, world, values)
