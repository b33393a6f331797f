"""The sums of `unions`, counted in the engine. Only sums leave it."""

from collections.abc import Iterator

import numpy as np
from sqlglot import exp

from cnasql.arrays import as_numbers
from cnasql.engines.templates import Node, case, column, fill, named, number, pick, select
from cnasql.factors.compiling import Compiler, complement
from cnasql.measures import Floats
from cnasql.tally.base import Indices
from cnasql.tally.kernels import spans
from cnasql.tally.sql import SqlTally
from cnasql.tally.unions import FALSE, TRUE, UnionCounter, Unions

BRANCHES = 16
"""A longer CASE is split in two levels, since engines try its branches one by one."""


class SqlUnionCounter(UnionCounter):
    def __init__(self, tally: SqlTally, outcome: int, graded: bool = False, hopeful: bool = False) -> None:
        """It counts scores if `graded`, as `ScoreCounter`, and otherwise as `BitCounter`."""
        self.tally, self.outcome, self.graded, self.hopeful = tally, outcome, graded, hopeful
        self._texts: dict[int, str] = {}
        self.traits = tally.engine.traits
        self.compiler = Compiler(self.traits, tally.vocabulary.factors, cut=tally.cutting if tally.is_cut else None)

    def sums(self, unions: Unions) -> Floats:
        """A base's own sums are the totals less what ALWAYS adds to it, so one kind of statement gives all."""
        paths = np.pad(unions.paths, [(0, 2), (0, 0)], constant_values=TRUE)
        always, never = len(paths) - 2, len(paths) - 1
        paths[never, 0] = FALSE
        bases = np.pad(unions.bases, [(0, 1), (0, 0)], constant_values=never)
        asked = np.column_stack([bases[unions.base], unions.stem])
        completed = np.column_stack([bases, np.full(len(bases), always)])
        rows, row = np.unique(np.concatenate([asked, completed]), axis=0, return_inverse=True)
        items = np.append(unions.items, always)

        moments = 3 if self.graded else 2
        added = np.zeros((moments, len(rows), len(items)))
        for some_rows in self._batches(rows):
            for some_items in spans(len(items), self.traits.columns // moments):
                added[:, some_rows, some_items] = self._added(paths, rows[some_rows], items[some_items])
        added = added[:, row.ravel()]
        of_bases = added[:, -1:, -1] - added[:, len(asked) : -1, -1]
        return added[:, : len(asked), :-1] + of_bases[:, unions.base, None]

    def _batches(self, rows: Indices) -> Iterator[slice]:
        """Runs of rows that fit one statement."""
        start = 0
        while start < len(rows):
            count = min(len(rows) - start, self.tally.engine.batch_rows(rows.shape[1]))
            while len(np.unique(rows[start : start + count])) > self.traits.columns:
                count = count * 2 // 3
            yield slice(start, start + count)
            start += count

    def _membership(self, path: Indices) -> Node:
        if path[0] == FALSE:
            return number(0)
        return self.traits.least([self._literal(i) for i in path[path >= 0].tolist()] or [number(1)])

    def _literal(self, i: int) -> Node:
        """Each is rendered once, since its tree costs more than most queries."""
        if i not in self._texts:
            literal = self.tally.vocabulary.literals[i]
            node = (
                complement(self.compiler.literal(literal.negated())) if self.hopeful else self.compiler.literal(literal)
            )
            self._texts[i] = f"({self.traits.render(node)})"
        return exp.Var(this=self._texts[i])

    def _added(self, paths: Indices, rows: Indices, items: Indices) -> Floats:
        traits, engine = self.traits, self.tally.engine
        members, slots = np.unique(rows), [f"p{i}" for i in range(rows.shape[1])]
        weight = "n" if self.tally.is_cut else "w"
        passed = [named(self._membership(paths[item]), f"i{place}") for place, item in enumerate(items)]
        passed.append(named(column(weight), "weight"))
        passed.append(named(exp.Mul(this=self._literal(self.outcome), expression=column(weight)), "hit"))

        if traits.array:
            listed = ", ".join(traits.render(self._membership(paths[member])) for member in members)
            memberships = [named(exp.Var(this=traits.array.replace("{}", listed)), "members")]
            picks: list[Node] = [exp.Var(this=f"members[{slot}]") for slot in slots]
        else:
            memberships = [named(self._membership(paths[member]), f"m{i}") for i, member in enumerate(members, 1)]
            numbers = (np.unique(members.searchsorted(used) + 1).tolist() for used in rows.T)
            picks = [_member(slot, options) for slot, options in zip(slots, numbers, strict=True)]
        cases = select([*memberships, *passed], self.tally.weighted.copy(), "weighted", column(weight) > 0)

        sums = [term for place in range(len(items)) for term in self._terms(f"i{place}")]
        numbered = np.column_stack([np.arange(len(rows)), members.searchsorted(rows) + 1])
        with engine.numbers("batch", ["id", *slots], numbered) as batch:
            columns = [column("id"), named(traits.greatest(picks[:-1]), "base"), named(picks[-1], "stem")]
            joined = select([*columns, *(column(node.alias) for node in passed)], traits.fenced(cases), "parts")
            joined = joined.join(batch, join_type="cross", copy=False)
            aggregates = [named(exp.Sum(this=term), f"s{i}") for i, term in enumerate(sums)]
            result = engine.fetch(fill("unions", joined=traits.fenced(joined), sums=aggregates), self.tally.scans)
        ids, *values = map(as_numbers, result.columns)
        found = np.zeros((len(rows), len(sums)))
        found[ids.astype(int)] = np.column_stack(values)
        return found.reshape(len(rows), len(items), -1).transpose(2, 0, 1)

    def _terms(self, item: str) -> list[Node]:
        """What one case adds to each sum. On crisp data its stem is 1 and its base 0."""
        if not self.graded:
            return [exp.Var(this=f"{item} * {name}") for name in ("weight", "hit")]
        score = self.traits.greatest([column("base"), self.traits.least([column("stem"), column(item)])])
        rise = score - column("base")
        return [rise * column("weight"), rise * column("hit"), rise * (score + column("base")) * column("weight")]


def _member(slot: str, numbers: list[int]) -> Node:
    """The membership in the path whose number a column holds."""
    groups = [numbers[some] for some in spans(len(numbers), BRANCHES)]
    picks = [pick(slot, ((i, column(f"m{i}")) for i in group)) for group in groups]
    if len(picks) == 1:
        return picks[0]
    return case(*((column(slot) <= group[-1], option) for group, option in zip(groups, picks, strict=True)))
