"""Writing calibration rules from what the user drags and ticks. The rules stay text, as in the analysis file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from cnasql.app.draft import Draft
from cnasql.errors import CnaError
from cnasql.factors.rules import Anchor, Rule, parse_anchor, parse_rule
from cnasql.formulas.notation import quote
from cnasql.formulas.scales import known_scale

_FIRST_ANCHORS = {">=": ["median"], "fuzzy": ["p5", "median", "p95"], "bins": ["p33", "p67"]}


def target_of(text: str) -> str | None:
    try:
        return parse_rule(text).target.casefold()
    except CnaError:
        return None


def with_rules(draft: Draft, rules: Mapping[str, str | None]) -> Draft:
    """Each name gets its new rule in the place of its old one. None removes it."""
    new = {name.casefold(): text for name, text in rules.items()}
    for text in filter(None, new.values()):
        parse_rule(text)
    kept = [new.pop(target_of(text) or "", text) for text in draft["calibrate"]]
    return draft.changed(calibrate=[text for text in [*kept, *new.values()] if text])


def with_more(draft: Draft, texts: Iterable[str]) -> Draft:
    return with_rules(draft, {target_of(text) or text: text for text in texts})


def own_rule(draft: Draft, name: str) -> Rule | None:
    """The rule that names this factor, rather than a pattern that takes it in."""
    return next((parse_rule(text) for text in draft["calibrate"] if target_of(text) == name.casefold()), None)


def anchor_text(anchor: Anchor) -> str:
    """With the range that a sensitivity analysis varies it over."""
    return f"{anchor.text} [{anchor.span[0].text}..{anchor.span[1].text}]" if anchor.span else anchor.text


def anchored(name: str, column: str, function: str, anchors: Sequence[str]) -> str:
    """`function` is a comparison sign, fuzzy, linear or bins."""
    for anchor in anchors:
        parse_anchor(anchor)
    if function[0] in "<>":
        comparison = f"{quote(column)} {function} {anchors[0]}"
        return comparison if name == column else f"{quote(name)} = {comparison}"
    # Bands take any number of cuts, so without quotes a column called max would be taken for one.
    raw = '"' + column.replace('"', '""') + '"' if function == "bins" else quote(column)
    arguments = anchors if name == column else [raw, *anchors]
    return f"{quote(name)} = {function}({', '.join(arguments)})"


def from_answer(name: str, column: str, answer: str) -> str:
    """Present from one answer, or one number, upwards."""
    quoted = Rule("", name, ">=", column, answer=answer).spelt()
    return quoted.removesuffix(f'"{answer}"') + answer if known_scale([answer]) else quoted


def recoded(name: str, column: str, codes: Iterable[tuple[str, str]]) -> str:
    return Rule("", name, "recode", column, codes=tuple(codes)).spelt()


def unchanged(name: str, column: str, has_levels: bool) -> str:
    """A column as it is, under another name or in spite of a pattern."""
    if has_levels:
        return Rule("", name, "levels", column).spelt()
    return f"{quote(name)} = {quote(column)}"


def renamed(rule: Rule, name: str) -> str:
    if rule.anchors:
        return anchored(name, rule.column, rule.function, list(map(anchor_text, rule.anchors)))
    if rule.function == "order":
        raise CnaError("A factor with an order of its own keeps its name. Describe it in words instead.")
    return replace(rule, target=name).spelt()


def first_rule(name: str, column: str, function: str = ">=") -> str:
    """With percentiles for anchors, for the user to move."""
    return anchored(name, column, function, _FIRST_ANCHORS[function])
