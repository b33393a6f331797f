"""What several models agree on."""

from collections.abc import Sequence

from cnasql.formulas.submodel import fits_within
from cnasql.formulas.values import Asf, Condition, Conjunction, Csf, in_order


def shared_core(models: Sequence[Csf]) -> Csf:
    """A submodel of all these models to which no literal can be added. It is empty if they share nothing."""
    core = []
    for asf in models[0] if models else ():
        rivals = [next((other.condition for other in model if other.outcome == asf.outcome), ()) for model in models]
        if condition := _common(list(dict.fromkeys(rivals))):
            core.append(Asf(condition, asf.outcome))
    return tuple(core)


def _common(conditions: list[Condition]) -> Condition:
    """Start from the whole paths that all have, then grow parts of the others literal by literal."""
    first = min(conditions, key=lambda condition: sum(map(len, condition)))
    whole = [path for path in first if all(path in condition for condition in conditions)]
    kept = list(whole)
    for path in first:
        part: Conjunction = ()
        for literal in path if path not in whole else ():
            if all(fits_within((*kept, (*part, literal)), condition) for condition in conditions):
                part += (literal,)
        kept += [part] * bool(part)
    distinct = dict.fromkeys(kept)
    return in_order(path for path in distinct if not any(set(path) < set(other) for other in distinct))
