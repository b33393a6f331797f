"""The result of `cna`, for reading."""

from cnasql.output.document import Document, Section, model_section, view
from cnasql.output.views.about import measures_line
from cnasql.output.views.analysis import analysis_document, fewer
from cnasql.output.views.words import words_section
from cnasql.results.cna import CnaResult
from cnasql.spelling import option
from cnasql.wording import plural


@view.register
def _(result: CnaResult, limit: int | None) -> Document:
    settings, maxstep = result.settings, str(result.question.maxstep)
    if settings.path_threshold != settings.con:
        maxstep += f"; msc need {settings.path_threshold:g}"
    lines = [measures_line(result.question.measures, settings.con, settings.cov), ("Maxstep", maxstep)]
    return analysis_document(result, limit, lines, _findings)


def _findings(result: CnaResult, limit: int | None) -> list[Section]:
    found, measures, sections = result.found, result.question.measures, []
    counts = found.catalogue.case_counts
    explained = [numbers for numbers in found.catalogue.numbers if numbers]
    for numbers in explained:
        title = f"{plural(len(numbers), 'model')} for {found.catalogue.outcomes[numbers.start]}"
        rows = fewer(limit, 5) if len(explained) > 2 else limit
        sections.append(
            model_section(title, found.asf[numbers.start : numbers.stop], measures, rows, case_counts=counts)
        )
    if found.explains_several_outcomes:
        if any(len(combination) > 1 for combination in found.chained.combinations):
            title = plural(len(found.csf), "complex model")
            sections.append(model_section(title, found.csf, measures, limit, case_counts=counts))
        else:
            sections.append(Section("No complex model", text="No combination of these models is free of redundancy."))
    if found.formulas:
        sections.append(words_section(result, counts))
    sections += [Section(f"No model for {name}", text=why[0].upper() + why[1:]) for name, why in found.reasons.items()]
    if not explained and len(found.sufficient) > len(found.reasons):
        advice = f"Name one with {option('outcome')} to see why."
        sections.append(Section("No model for the other outcomes either", text=advice))
    return sections
