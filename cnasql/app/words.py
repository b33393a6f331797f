"""What the app calls options and methods, and how it explains the field's terms."""

from typing import NamedTuple

_TITLES = {
    "con": "Consistency",
    "cov": "Coverage",
    "con_msc": "Consistency of single paths",
    "min_con": "Least consistency",
    "min_cov": "Least coverage",
    "maxstep": "Size limits",
    "top": "Models to show",
    "na": "Missing codes",
    "as_written": "Not missing",
    "missing": "Blanks",
    "ignore": "Left out",
    "case": "Case labels",
    "calibrate": "Rules",
    "where": "Only rows where",
    "query": "SQL query",
    "decimal": "Decimal mark",
    "first_row": "First case row",
    "stack": "Stacking column",
    "exclude": "Exclusions",
    "strict": "Strict ordering",
    "by": "Compare groups of",
    "holdout": "Hold-out share",
    "details": "Show attributes",
    "acyclic_only": "No cycles",
    "keep": "Length of the short list",
    "vary": "Move anchors by",
}

COMMANDS = {
    "run": "Standard CNA",
    "robust": "Robustness",
    "discover": "Discover",
    "screen": "the short list under Factors",
    "diagnose": "the data check under Factors",
    "calibrate": "Factors",
    "sensitivity": "Sensitivity",
    "cases": "Cases and checks",
    "evaluate": "Cases and checks",
    "report": "Write-up",
}


class MethodWords(NamedTuple):
    short: str
    long: str


METHODS = {
    "discover": MethodWords(
        "No thresholds to choose",
        "Discover weighs the evidence for each model, and finds none if nothing beats chance. It is cnasql's own "
        "method and not standard CNA, so name it if you publish its result.",
    ),
    "run": MethodWords(
        "One pair of thresholds",
        "Standard CNA lists every redundancy-free model that reaches your two thresholds, as R's cna package does. "
        "If there are several, the data do not decide between them.",
    ),
    "robust": MethodWords(
        "Many pairs, ranked",
        "Robustness runs standard CNA at many pairs of thresholds, and ranks the models by how well they agree with "
        "the others, as R's frscore package does.",
    ),
}

TERMS = {
    "outcome": "What you want to explain, such as high performance.",
    "factor": "A column as the analysis sees it: present or absent, present to a degree, or at one of a few levels.",
    "path": "Conditions that are together enough for the outcome. A model may have several paths.",
    "consistency": "How reliably the outcome follows where the model holds. 1 means always.",
    "coverage": "How much of the outcome the model accounts for. 1 means all of it.",
    "unique coverage": "The share of the outcome that only this path accounts for.",
    "complexity": "How many conditions the model names, in all its paths.",
    "support": "The probability, by Discover, that the model claims nothing false. It may still be incomplete.",
    "score": "How often this model, parts of it and extensions of it come back at other thresholds.",
    "anchors": "Three raw values: where a case is clearly out, where it is as much in as out, and where clearly in.",
    "imbalance": "When a factor is present in very few or very many cases, noise easily leads the search astray.",
    "rivals": "Other models that the data also support. What they share is safer than any one of them.",
    "deviant cases": "Cases that have a path but not the outcome, or the outcome but no path.",
    "sensitivity": "Whether the model survives when each cut or anchor is moved a little.",
    "hold-out": "Cases that are set aside from the search, so that they give its models a fair test.",
    "threshold map": "How many models standard CNA finds at each pair of thresholds. Few and high is best.",
}

KINDS = {
    "crisp": "Present or absent",
    "fuzzy": "Scores from 0 to 1",
    "multi-value": "Levels",
    "empty": "Empty",
    "numbers": "Raw numbers",
    "texts": "Free text",
    "other": "Dates or the like",
    "mixed": "Mixed values",
    "unreadable": "Unclear",
}


def title_of(option: str) -> str:
    return _TITLES.get(option) or option.replace("_", " ").capitalize()
