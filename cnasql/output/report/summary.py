"""The report's opening: the model in words, and how it was chosen."""

from cnasql.formulas.values import model_literals
from cnasql.measures import LONG_NAMES, TOLERANCE, score
from cnasql.output.report.blocks import Bullets
from cnasql.output.report.telling import Teller, capitalised
from cnasql.output.showing import document
from cnasql.results.cna import CnaResult
from cnasql.results.discover import DiscoverResult
from cnasql.results.report import LeftOut, Rivals
from cnasql.results.solution import Solution
from cnasql.wording import plural

ORDERS = {
    "run": "comes first by simplicity and then by fit",
    "robust": "comes first by robustness",
    "discover": "is its first choice",
}


def write_summary(teller: Teller) -> None:
    paper, solution = teller.paper, teller.report.solution
    paper.heading("Summary")
    if solution is None:
        _no_model(teller)
        return
    for explanation in solution.explanations:
        lead, paths, counts = teller.words.statement(explanation.asf, explanation.cases)
        if paths:
            paper.say(lead)
            paper.blocks.append(Bullets([f"Path {i}: {path}" for i, path in enumerate(paths, 1)]))
            paper.say(counts, _definition(teller, explanation.asf.outcome.factor))
        else:
            paper.say(lead, counts, _definition(teller, explanation.asf.outcome.factor))
    paper.formula(str(solution.model))
    paper.say(_notation_key(solution), _choice(teller, teller.report.rivals), _shortfall(teller, solution))


def _definition(teller: Teller, outcome: str) -> str:
    """What the outcome is, where a cut made it."""
    calibration = teller.calibration(teller.words.factors[outcome])
    return f"{teller.words.subject(outcome)} counts as {calibration}." if calibration.startswith("present if") else ""


def _notation_key(solution: Solution) -> str:
    model = solution.model
    has_absence = any(literal.level is None and not literal.present for literal in model_literals(model.formula))
    absence = "lower case means absent or low, " if model.notation.by_case else "! means absent or low, "
    return f"In the formula, {absence if has_absence else ''}* means and, + means or, and the outcome follows <->."


def _choice(teller: Teller, rivals: Rivals | None) -> str:
    name = teller.settings.chosen_method
    method = teller.method(name)
    if teller.settings.model is not None:
        return f"The model was chosen by the analyst. {_standing(method, rivals)}"
    assert rivals is not None
    caveat = _support(teller.analysis) if isinstance(teller.analysis, DiscoverResult) else ""
    if rivals.returned == 1:
        return f"It is the only {'top ' if name == 'robust' else ''}model that {method} returned.{caveat}"
    return (
        f"It has {plural(rivals.returned - 1, 'rival')}: {method} returned {rivals.returned:,} "
        f"{'top ' if name == 'robust' else ''}models, and this one {ORDERS[name]}.{caveat}"
    )


def _support(found: DiscoverResult) -> str:
    support = found.models["support"][0].as_py()
    shown = "over 0.99" if support > 0.99 else f"{support:.2f}"
    return (
        " That method is cnasql's own, and is not standard CNA. Under its assumptions, the probability that the model "
        f"claims nothing false is {shown}."
    )


def _standing(method: str, rivals: Rivals | None) -> str:
    if rivals is None:
        return "It was not compared with the results of a search."
    if not rivals.returned:
        return f"{capitalised(method)} returned no model."
    if rivals.place is None:
        return f"It is not among the results of {method}, which returned {plural(rivals.returned, 'rival model')}."
    if rivals.returned == 1:
        return f"It is also the only model that {method} returned."
    return f"It is one of {rivals.returned:,} rival models that {method} returned."


def _shortfall(teller: Teller, solution: Solution) -> str:
    """Says so if the model misses a threshold that the user set, as one from elsewhere may."""
    found, settings = teller.report.analyses.get("run"), teller.settings
    if not isinstance(found, CnaResult):
        return ""
    misses = []
    for option, measure in found.question.measures._asdict().items():
        threshold = getattr(settings, option)
        reached = min(float(score(measure, explanation.sums)) for explanation in solution.explanations)
        if option in settings.given and reached < threshold - TOLERANCE:
            misses.append(f"Its {LONG_NAMES[measure]}, {reached:.3f}, is below the threshold of {threshold:g}.")
    return " ".join(misses)


def _no_model(teller: Teller) -> None:
    paper, found, name = teller.paper, teller.report.analysis, teller.settings.chosen_method
    if isinstance(found, LeftOut):
        paper.say(f"This report has no model, because {teller.method(name)} was not run.", teller.left_out(found, name))
        return
    paper.say(f"No model was found by {teller.method(name)}.")
    for section in document(found, 0).sections:
        if section.title.startswith("No model"):
            lines = section.text.splitlines()
            prose = [line for line in lines if not line.startswith(" ")]
            paper.say(f"{section.title}:" if len(teller.outcomes) != 1 else "", *prose)
            if offers := [line.strip() for line in lines if line.startswith(" ")]:
                paper.blocks.append(Bullets(offers))
    paper.say("That no model was found does not show that these factors have no effect.")
