"""A calibration rule in words."""

from cnasql.factors.factor import Factor
from cnasql.factors.rules import BLANK, ELSE, NO_VALUE, Rule
from cnasql.output.words import series

COMPARISONS = {">": "above", ">=": "at least", "<": "below", "<=": "at most"}


def calibration_in_words(rule: Rule, factor: Factor, note: str) -> str:
    """`note` is the rule as a header prints it, which stands where words would add nothing."""
    anchors = [f"{anchor.number:.6g}" for anchor in rule.anchors]
    of_column = "" if rule.column == rule.target else f"{rule.column}: "
    if rule.answer:
        sign = next((words for sign, words in COMPARISONS.items() if f" {sign} " in note), None)
        return f"{of_column}present if the answer is {sign} “{rule.answer}”" if sign else note
    if rule.function in COMPARISONS:
        column = "" if rule.column == rule.target else f"{rule.column} is "
        return f"present if {column}{COMPARISONS[rule.function]} {anchors[0]}"
    if rule.function in ("fuzzy", "linear"):
        shape = ", linear" if rule.function == "linear" else ""
        return f"{of_column}out at {anchors[0]}, crossover at {anchors[1]}, in at {anchors[2]}{shape}"
    if rule.function == "bins":
        return f"{of_column}cut at {series(anchors)}"
    return of_column + _recoding(rule, factor) if rule.function == "recode" else note


def _recoding(rule: Rule, factor: Factor) -> str:
    new_names = {NO_VALUE: "missing"} | ({"1": "present", "0": "absent"} if factor.kind == "crisp" else {})
    old_names = {ELSE: "anything else", BLANK: "missing"}
    olds_of: dict[str, list[str]] = {}
    for old, new in rule.codes:
        olds_of.setdefault(new_names.get(new, new), []).append(old_names.get(old, f"“{old}”"))
    return "; ".join(f"{new} if {series(olds, 'or')}" for new, olds in olds_of.items())
