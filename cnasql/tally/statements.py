"""A batch of candidates as aggregate queries (sql/prefixes.sql and sql/extend.sql).

The prefixes go to the engine as a table of numbers, and each *extension*, the last part of a candidate, is a column of
sums. One statement so counts every prefix with every extension, in one pass over the weighted table.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sqlglot import exp

from cnasql.arrays import as_numbers
from cnasql.engines.base import Engine
from cnasql.engines.templates import Node, column, fill, named, pick, select
from cnasql.measures import Floats
from cnasql.tally.base import Indices, Parts
from cnasql.tally.kernels import spans


class _Statement(NamedTuple):
    """A piece of a batch that fits the engine."""

    candidates: Indices
    prefixes: Indices
    parent: Indices
    """For each candidate its row of `prefixes`."""
    extensions: Indices
    """Empty where the prefixes are the candidates themselves."""


@dataclass(frozen=True)
class SqlCounter:
    engine: Engine
    weighted: Node
    weight: str
    """The column of `weighted` that sums use."""
    scans: int
    rows: int
    membership: Callable[[Sequence[int]], Node]
    """The SQL of a conjunction of numbered literals."""
    has_levels: bool
    parts: Parts
    disjunctive: bool
    outcomes: Sequence[int]

    def __call__(self, prefixes: Indices, parent: Indices, item: Indices) -> tuple[Floats, Floats]:
        sums = np.zeros((len(item), 1 + len(self.outcomes)))
        for some in spans(max(1, len(self.outcomes)), self.engine.traits.columns // 2):
            wanted = [0, *range(1, 1 + len(self.outcomes))[some]]
            for statement in self._statements(prefixes, parent, item, len(wanted)):
                candidates, extensions = statement.candidates, statement.extensions
                found = self._extend(statement.prefixes, extensions, self.outcomes[some])
                place = extensions.searchsorted(item[candidates]) if len(extensions) else 0
                sums[candidates[:, None], wanted] = found[statement.parent, place]
        return sums[:, 0], sums[:, 1:]

    def _statements(self, prefixes: Indices, parent: Indices, item: Indices, sums_each: int) -> Iterator[_Statement]:
        columns = self.engine.traits.columns
        if prefixes.shape[1] and len(item) < 2 * len(prefixes):
            # With few extensions to a prefix, most sums of the product would be wasted: list the sets whole.
            prefixes, parent, groups = np.column_stack([prefixes[parent], item]), np.arange(len(item)), [item[:0]]
        else:
            # Where statements cost no scan, narrow ones skip the prefixes that their extensions never follow.
            # Prefixes of levels hold in so few rows that joining them, not summing, is the cost.
            items = np.unique(item)
            narrow = not self.scans and len(item) * self.rows > 10**7 and not self.has_levels
            most = max(1, min(columns // sums_each, max(8, len(items) // 6) if narrow else columns))
            groups = [items[some] for some in spans(len(items), most)]
        for extensions in groups:
            chosen = np.flatnonzero(np.isin(item, extensions)) if len(extensions) else np.arange(len(item))
            used, row = np.unique(parent[chosen], return_inverse=True)
            start = 0
            while start < len(used):
                stop = min(len(used), start + self.engine.batch_rows(prefixes.shape[1]))
                while len(np.unique(prefixes[used[start:stop]])) > columns:
                    stop = start + (stop - start + 1) // 2
                inside = (row >= start) & (row < stop)
                yield _Statement(chosen[inside], prefixes[used[start:stop]], row[inside] - start, extensions)
                start = stop

    def _weighed(self, literals: Sequence[int]) -> Node:
        return exp.Mul(this=self.membership(literals), expression=column(self.weight))

    def _memberships(self, members: list[int], extensions: list[int], outcomes: Sequence[int]) -> Node:
        """Each row's weighted membership in each part and outcome. Those of the prefixes' members may be one array."""
        traits = self.engine.traits
        as_columns = extensions if traits.array else sorted({*extensions, *members})
        columns = [named(self._weighed(self.parts[i]), f"m{i}") for i in as_columns]
        columns += [named(self._weighed([outcome]), f"y{i}") for i, outcome in enumerate(outcomes)]
        if members and traits.array:
            listed = ", ".join(traits.render(self._weighed(self.parts[i])) for i in members)
            columns.append(named(exp.Var(this=traits.array.replace("{}", listed)), "members"))
        return traits.fenced(select(columns, self.weighted.copy(), "weighted", column(self.weight) > 0))

    def _combined(self, nodes: Sequence[Node]) -> Node:
        return (self.engine.traits.greatest if self.disjunctive else self.engine.traits.least)(nodes)

    def _aggregates(self, has_prefix: bool, extensions: list[int], outcomes: int) -> list[Node]:
        """For each extension ΣX, then Σmin(X, Y) for each outcome."""
        prefix = ["x"] if has_prefix else []
        terms = []
        for names in [[*prefix, f"m{i}"] for i in extensions] or [prefix]:
            terms.append(self._combined(list(map(column, names))))
            terms += [
                self.engine.traits.least([self._combined(list(map(column, names))), column(f"y{i}")])
                for i in range(outcomes)
            ]
        return [named(exp.Sum(this=term), f"s{i}") for i, term in enumerate(terms)]

    def _extend(self, prefixes: Indices, extensions: Indices, outcomes: Sequence[int]) -> Floats:
        """The sums by prefix, extension, and outcome (after ΣX)."""
        members = np.unique(prefixes).tolist()
        table = self._memberships(members, extensions.tolist(), outcomes)
        aggregates = self._aggregates(bool(members), extensions.tolist(), len(outcomes))
        found = np.zeros((len(prefixes), len(aggregates)))
        if members:
            passed = [column(f"m{i}") for i in extensions] + [column(f"y{i}") for i in range(len(outcomes))]
            ids, *sums = self._by_prefix(table, passed, prefixes, members, aggregates)
            found[ids.astype(int)] = np.column_stack(sums)
        else:
            result = self.engine.fetch(select(aggregates, table, "parts"), self.scans)
            found[:] = np.nan_to_num([as_numbers(values)[0] for values in result.columns])
        return found.reshape(len(prefixes), -1, 1 + len(outcomes))

    def _by_prefix(
        self, table: Node, passed: Sequence[Node], prefixes: Indices, members: list[int], aggregates: list[Node]
    ) -> list[np.ndarray]:
        """The numbers of the prefixes that hold anywhere, and a column for each aggregate."""
        traits = self.engine.traits
        slots = [f"p{i}" for i in range(prefixes.shape[1])]
        if traits.array:
            picks: list[Node] = [exp.Var(this=f"members[{slot}]") for slot in slots]
            prefixes = np.searchsorted(members, prefixes) + 1
        else:
            picks = [
                pick(slot, ((part, column(f"m{part}")) for part in np.unique(parts)))
                for slot, parts in zip(slots, prefixes.T, strict=True)
            ]
        numbered = np.column_stack([np.arange(len(prefixes)), prefixes])
        with self.engine.numbers("batch", ["id", *slots], numbered) as batch:
            joined = fill("prefixes", parts=table, batch=batch, prefix=self._combined(picks), columns=passed)
            relevant = column("x") >= 0 if self.disjunctive else column("x") > 0
            query = fill("extend", joined=traits.fenced(joined), sums=aggregates, relevant=relevant)
            return list(map(as_numbers, self.engine.fetch(query, self.scans).columns))
