"""The result of standard CNA at one pair of thresholds."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cnasql.factors.vocabulary import Vocabulary
from cnasql.formulas.values import Csf
from cnasql.measures import Counts, Pair, score
from cnasql.results.analysis import Analysis, Findings
from cnasql.results.result import value
from cnasql.results.tables import marked, table
from cnasql.search.asf import standard_order
from cnasql.search.csf import Combination
from cnasql.search.models import Catalogue, Columns
from cnasql.search.msc import Sufficient
from cnasql.settings.analyses import CnaSettings


class Chained(NamedTuple):
    combinations: list[Combination]
    columns: Columns
    partial: str | None


@value
class CnaFindings(Findings):
    """Tables are made when first asked for: there may be millions of msc, and chains can take longer than the asf."""

    measures: Pair
    sufficient: Sequence[Sufficient]
    catalogue: Catalogue
    reasons: Mapping[str, str]
    """Why an outcome has no model: for those that were named, or for all if none has one."""
    asf_attributes: Columns | None = None
    csf_attributes: Columns | None = None

    @cached_property
    def msc(self) -> pa.Table:
        return msc_table(self.catalogue.vocabulary, self.measures, self.sufficient)

    @cached_property
    def asf(self) -> pa.Table:
        return table(self.catalogue.atomic_columns() | (self.asf_attributes or {}))

    @property
    def explains_several_outcomes(self) -> bool:
        return sum(map(bool, self.catalogue.numbers)) > 1

    @cached_property
    def chained(self) -> Chained:
        combinations, columns = self.catalogue.in_order(self.catalogue.combine(self.catalogue.numbers))
        return Chained(combinations, columns, self.catalogue.partial)

    @cached_property
    def csf(self) -> pa.Table:
        if not self.explains_several_outcomes:
            return self.asf
        return marked(table(self.chained.columns | (self.csf_attributes or {})), self.partial)

    @cached_property
    def formulas(self) -> list[Csf]:
        return list(map(self.catalogue.model, self.chained.combinations))

    @property
    def partial(self) -> str | None:
        return self.chained.partial


@value
class CnaResult(Analysis[CnaFindings]):
    """Every redundancy-free model that passes the thresholds."""

    tables = ("csf", "asf", "msc")

    settings: CnaSettings

    @property
    def msc(self) -> pa.Table:
        """The minimally sufficient conditions."""
        return self._found_table("msc")

    @property
    def asf(self) -> pa.Table:
        """The models of single outcomes."""
        return self._found_table("asf")

    @property
    def csf(self) -> pa.Table:
        """The models that combine the outcomes; with one outcome, its asf."""
        return self._found_table("csf")

    @property
    def reasons(self) -> dict[str, str]:
        """Why an outcome has no model."""
        if not self.groups:
            return dict(self.found.reasons)
        return {f"{name} in {key}": why for key, group in self.groups.items() for name, why in group.reasons.items()}

    def extras(self) -> dict[str, object]:
        return {"reasons": self.reasons}


def msc_table(vocabulary: Vocabulary, measures: Pair, found: Sequence[Sufficient]) -> pa.Table:
    """The msc of each outcome in turn: shortest first, then by con × cov."""
    conditions, outcomes, lengths, cells = [], [], [np.zeros(0, np.int64)], [np.zeros((4, 0))]
    for sufficient in found:
        outcome, counts = vocabulary.spelling[sufficient.outcome], sufficient.counts
        texts = [f"{vocabulary.spell(conjunction)} -> {outcome}" for conjunction in sufficient.conjunctions]
        sizes = np.array(list(map(len, sufficient.conjunctions)), np.int64)
        order = standard_order(sizes, score(measures.con, counts), score(measures.cov, counts), texts)
        conditions += [texts[i] for i in order.tolist()]
        outcomes += [outcome] * len(texts)
        lengths.append(sizes[order])
        cells.append(np.array(counts)[:, order])
    counts = Counts(*np.concatenate(cells, axis=1))
    columns = {
        "condition": conditions,
        "outcome": outcomes,
        "con": score(measures.con, counts),
        "cov": score(measures.cov, counts),
        "complexity": np.concatenate(lengths),
    }
    return table(columns | counts._asdict())
