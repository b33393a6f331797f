"""What the fields and most buttons do: each gives the next draft. A field passes what it holds as `value`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from cnasql.app import rules
from cnasql.app.draft import Draft, known_options
from cnasql.app.fields import as_typed
from cnasql.dataset.request import mentioned_words
from cnasql.errors import CnaError
from cnasql.factors.rules import parse_rule
from cnasql.formulas.notation import quote
from cnasql.settings.kinds import read_texts

EDITS: dict[str, Callable[..., Draft]] = {}


def edit(function: Callable[..., Draft]) -> Callable[..., Draft]:
    EDITS[function.__name__] = function
    return function


@edit
def set_option(draft: Draft, name: str, value: Any) -> Draft:
    """A field with several values has one on each line."""
    if isinstance(value, str):
        is_list = name in known_options() and known_options()[name].kind.repeatable
        value = [line.strip() for line in value.splitlines() if line.strip()] if is_list else value.strip()
    return draft.changed(**{name: value})


@edit
def set_options(draft: Draft, values: Mapping[str, Any]) -> Draft:
    return draft.changed(**values)


@edit
def follow_advice(draft: Draft, values: Mapping[str, Any]) -> Draft:
    """Advice gives an option's whole value, but for rules, which join the others."""
    others = {name: value for name, value in values.items() if name != "calibrate"}
    return rules.with_more(draft, read_texts(values.get("calibrate", ()))).changed(**others)


@edit
def choose_method(draft: Draft, method: str) -> Draft:
    """Thresholds of 1 suit only data without noise, so standard CNA starts at a usual pair."""
    is_new = method == "run" and not draft.options.keys() & {"con", "cov"}
    return draft.changed(method=method, model=None, **({"con": 0.85, "cov": 0.85} if is_new else {}))


@edit
def standardise(draft: Draft, calibrate: Sequence[str], factors: Sequence[str], outcomes: Sequence[str]) -> Draft:
    """Standard CNA on the factors of a model, with the cut points that it learned as further rules."""
    named = {rules.target_of(text) for text in draft["calibrate"]}
    draft = rules.with_more(draft, [text for text in calibrate if rules.target_of(text) not in named])
    return choose_method(draft.changed(factors=factors, outcome=outcomes, missing=draft["missing"] or "absent"), "run")


@edit
def add_missing_code(draft: Draft, code: str) -> Draft:
    return draft.changed(na=[*(as_typed(draft, "na") or ()), f'"{code}"' if "," in code else code])


@edit
def choose_outcome(draft: Draft, value: str, raw_numbers: Mapping[str, str]) -> Draft:
    """`raw_numbers` has the column of each outcome that needs a cut. One that is left unmoved goes with its outcome."""
    column = raw_numbers.get(value)
    earlier = [word.name for word in mentioned_words(draft["outcome"])]
    changes: dict[str, str | None] = {
        name: None for name in earlier if rules.first_rule(name, name) in draft["calibrate"]
    }
    if column is not None:
        changes[column] = rules.first_rule(column, column)
    return rules.with_rules(draft.changed(outcome=value, model=None), changes)


@edit
def set_role(
    draft: Draft, column: str, value: str, named: Mapping[str, list[str]], is_factor_by_default: bool
) -> Draft:
    """`named` spells out the lists that hold the column by a pattern."""
    lists = {name: _without(column, draft[name], named.get(name, [])) for name in ("ignore", "case")}
    weight = None if (draft["weight"] or "").casefold() == column.casefold() else draft["weight"]
    factors = _without(column, draft["factors"] or (), [])
    if value == "factor" and (draft["factors"] is not None or not is_factor_by_default):
        factors = [*(factors or ["*"]), column]
    elif value == "weight":
        weight = column
    elif value != "factor":
        lists["case" if value == "label" else "ignore"].append(column)
    return draft.changed(**lists, weight=weight, factors=None if factors == ["*"] else factors)


def _without(column: str, typed: Sequence[str], spelt_out: Sequence[str]) -> list[str]:
    is_in_a_pattern = column in spelt_out and column not in typed
    return [name for name in (spelt_out if is_in_a_pattern else typed) if name.casefold() != column.casefold()]


@edit
def use_factor(
    draft: Draft, column: str, value: bool, named: Mapping[str, list[str]], is_factor_by_default: bool
) -> Draft:
    return set_role(draft, column, "factor" if value else "unused", named, is_factor_by_default)


@edit
def set_rule(draft: Draft, name: str, value: str | None) -> Draft:
    return rules.with_rules(draft, {name: value})


@edit
def calibrate_all(draft: Draft, columns: Sequence[str], function: str) -> Draft:
    return rules.with_rules(draft, {column: rules.first_rule(column, column, function) for column in columns})


@edit
def move_anchor(
    draft: Draft, name: str, column: str, function: str, anchors: list[str], position: int, value: str
) -> Draft:
    """The anchor keeps its range, unless the new text gives one. Emptying a cut between bins removes it."""
    own = rules.own_rule(draft, name)
    if own and own.function == function and len(own.anchors) == len(anchors):
        anchors = list(map(rules.anchor_text, own.anchors))  # the page may be a step behind
    _, bracket, span = anchors[position].partition("[")
    text = str(value).strip()
    anchors[position] = text if "[" in text or not (bracket and text) else f"{text} [{span}"
    if function == "bins" and len(anchors) > 1:
        anchors = list(filter(None, anchors))
    return rules.with_rules(draft, {name: rules.anchored(name, column, function, anchors)})


@edit
def count_from(draft: Draft, columns: Mapping[str, str], value: str) -> Draft:
    """Factors, by their raw columns, are present from one answer upwards. No answer takes their rules away."""
    texts = {name: rules.from_answer(name, column, value) if value else None for name, column in columns.items()}
    return rules.with_rules(draft, texts)


@edit
def recode(draft: Draft, columns: Mapping[str, str], codes: dict[str, str], level: str, value: str) -> Draft:
    """One level gets a new code, in each of some factors."""
    pairs = (codes | {level: value}).items()
    return rules.with_rules(draft, {name: rules.recoded(name, column, pairs) for name, column in columns.items()})


@edit
def describe(draft: Draft, name: str, value: str) -> Draft:
    others = [
        text for text in as_typed(draft, "labels") or () if not text.casefold().startswith(f"{name}: ".casefold())
    ]
    return draft.changed(labels=[*others, f"{name}: {value.strip()}"] if value.strip() else others)


@edit
def rename(
    draft: Draft, name: str, value: str, has_levels: bool, taken: Sequence[str], label: str | None, rule: str | None
) -> Draft:
    """`rule` is what a pattern makes of the column, if one does. A long old name lives on as the label."""
    new, own = value.strip(), rules.own_rule(draft, name)
    if new == name:
        return draft
    if not new or new.casefold() in {other.casefold() for other in taken if not own or other != own.column}:
        raise CnaError(f"Choose a name that no other column has; got {new!r}.")
    old = own or (parse_rule(rule) if rule else None)
    text = rules.renamed(old, new) if old else rules.unchanged(new, name, has_levels)
    words = dict(draft["labels"]).get(name) or label or (name if " " in name else "")
    return describe(describe(rules.with_rules(draft, {name: text}), name, ""), new, words).changed(
        outcome=[_respelt(outcome, name, new) for outcome in draft["outcome"]],
        factors=[new if item == name else item for item in draft["factors"] or ()],
        ignore=[*draft["ignore"], name] if rule and not own else draft["ignore"],
        model=None,
    )


def _respelt(outcome: str, old: str, new: str) -> str:
    negation, rest = ("!", outcome[1:]) if outcome.startswith("!") else ("", outcome)
    for spelling in (quote(old), old):
        if rest == spelling or rest.startswith(f"{spelling}="):
            return negation + quote(new) + rest[len(spelling) :]
    return outcome


@edit
def exclude(draft: Draft, cause: str, effect: str) -> Draft:
    return draft.changed(exclude=[*draft["exclude"], f"{cause} -> {effect}"])
