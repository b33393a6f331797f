"""CNA by brute force, straight from the definitions in docs/method.md. It shares no code with the product."""

from itertools import combinations, product

import numpy as np


def measure(name, x, y):
    tp = np.minimum(x, y).sum()
    p, q, fp = y.sum(), (1 - y).sum(), x.sum() - tp
    tp, fp, fn, tn = (np.float64(round(v, 10)) for v in (tp, fp, p - tp, q - fp))
    with np.errstate(all="ignore"):
        return {
            "scon": tp / (tp + fp),
            "ccon": tn / q,
            "PAcon": tp / (tp + fp * p / q),
            "AACcon": tn / (tn + fp * (tn + fn) / (tp + fp)),
            "scov": tp / p,
            "ccov": tn / (tn + fn),
            "PACcov": tn / (tn + fn * q / p),
            "AAcov": tp / (tp + fn * (tp + fp) / (tn + fn)),
        }[name]


def deletions(condition):
    for path in condition:
        yield condition - {path}
        for literal in path:
            yield (condition - {path}) | {path - {literal}}


def holds(condition, world):
    return np.array([any(path <= row for path in condition) for row in world])


class Reference:
    """Literals are spellings, conditions are sets of sets, and a configuration is its set of true literals."""

    def __init__(self, table):
        columns = {name: table[name].to_numpy() for name in table.column_names}
        levelled = any(values.max() > 1 for values in columns.values())
        self.scores, self.cut, self.values = {}, {}, {}
        for name, values in columns.items():
            if levelled:
                own = {f"{name}={level}": (values == level) * 1.0 for level in np.unique(values)}
                self.cut |= own
            else:
                own = {name: values * 1.0, name.lower(): 1 - values}
                self.cut |= {name: values >= 0.5, name.lower(): values < 0.5}
            self.scores |= own
            self.values[name] = list(own)
        self.factor = {literal: name for name, own in self.values.items() for literal in own}

    def membership(self, condition, of=None):
        return np.max([np.min([(of or self.scores)[x] for x in path], axis=0) for path in condition], axis=0)

    def passes(self, condition, outcome, name, threshold):
        return measure(name, self.membership(condition), self.scores[outcome]) >= threshold - 1e-12

    def configurations(self, literals):
        return [
            frozenset(row)
            for row in product(*(self.values[name] for name in sorted({self.factor[x] for x in literals})))
        ]

    def msc(self, outcome, con, pair, maxstep):
        found = []
        others = [name for name in self.values if name != self.factor[outcome]]
        for size in range(1, min(maxstep[0], maxstep[2]) + 1):
            for names in combinations(others, size):
                for path in map(frozenset, product(*(self.values[name] for name in names))):
                    occurs = self.membership([path], self.cut).any()
                    if occurs and self.passes([path], outcome, pair[0], con) and not any(own < path for own in found):
                        found.append(path)
        return found

    def asf(self, outcome, con, cov, pair, maxstep):
        msc, passing = self.msc(outcome, con, pair, maxstep), []
        for size in range(1, maxstep[1] + 1):
            for condition in map(frozenset, combinations(msc, size)):
                if sum(map(len, condition)) > maxstep[2] or any(own < condition for own in passing):
                    continue
                if self.passes(condition, outcome, pair[0], con) and self.passes(condition, outcome, pair[1], cov):
                    passing.append(condition)
        return [(own, outcome) for own in passing if self.differs(own, outcome) and self.redundancy_free(own)]

    def differs(self, condition, outcome):
        x, y = self.membership(condition) >= 0.5, self.scores[outcome] >= 0.5
        return (x & y).any() and (~x & ~y).any()

    def redundancy_free(self, condition, world=None):
        world = world or self.configurations(set().union(*condition))
        table = holds(condition, world)
        return 0 < table.sum() < len(world) and all((holds(own, world) != table).any() for own in deletions(condition))

    def csf(self, asf_by_outcome):
        survivors = {
            own for model in product(*filter(None, asf_by_outcome)) if model for own in self.sound(frozenset(model))
        }
        maximal = {model for model in survivors if not any(model < other for other in survivors)}
        return maximal or {frozenset([asf]) for own in asf_by_outcome for asf in own}

    def sound(self, model):
        rows = self.configurations({x for condition, outcome in model for x in {outcome}.union(*condition)})

        def world(parts):
            return [
                row
                for row in rows
                if all(holds(condition, [row])[0] == (outcome in row) for condition, outcome in parts)
            ]

        allowed = world(model)
        spare = [asf for asf in model if len(model) > 1 and world(model - {asf}) == allowed]
        if spare:
            return {own for asf in spare for own in self.sound(model - {asf})}
        varied = all(0 < sum(x in row for row in allowed) < len(allowed) for x in set().union(*rows))
        return {model} if varied and all(self.redundancy_free(condition, allowed) for condition, _ in model) else set()
