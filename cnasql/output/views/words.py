"""The first model of an analysis, in words."""

from cnasql.output.document import CaseCounts, Section
from cnasql.output.words import Words
from cnasql.results.analysis import Analysis


def words_section(result: Analysis, case_counts: CaseCounts) -> Section:
    """For an analysis that has a model, and no groups."""
    vocabulary, formulas = result.question.vocabulary, result.findings.formulas
    words, spell = Words(vocabulary.notation, vocabulary.factors), vocabulary.notation.model
    statements = (words.statement(asf, case_counts(spell((asf,)))) for asf in formulas[0])
    title = "In words" if len(formulas) == 1 else "The first model in words"
    return Section(title, text="\n".join(map(str, statements)))
