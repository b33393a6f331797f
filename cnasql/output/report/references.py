"""The works that a report may cite. It lists only those that it does."""

from cnasql.output.report.blocks import Manuscript, Paragraph

WORKS = {
    "Baumgartner and Ambühl 2020": (
        "Baumgartner M, Ambühl M (2020). Causal modeling with multi-value and fuzzy-set Coincidence Analysis. "
        "Political Science Research and Methods 8:526–542."
    ),
    "De Souter and Baumgartner 2025": (
        "De Souter L, Baumgartner M (2025). New sufficiency and necessity measures for model building with "
        "Coincidence Analysis. Zenodo. doi:10.5281/zenodo.13619580"
    ),
    "Parkkinen and Baumgartner 2023": (
        "Parkkinen VP, Baumgartner M (2023). Robustness and model selection in configurational causal modeling. "
        "Sociological Methods & Research 52(1):176–208. doi:10.1177/0049124120986200"
    ),
    "Ragin 2006": (
        "Ragin CC (2006). Set relations in social research: evaluating their consistency and coverage. "
        "Political Analysis 14(3):291–310."
    ),
    "Ragin 2008": (
        "Ragin CC (2008). Redesigning Social Inquiry: Fuzzy Sets and Beyond. Chicago: University of Chicago Press."
    ),
    "Whitaker et al. 2020": (
        "Whitaker RG, Sperber N, Baumgartner M, Thiem A, Cragun D, Damschroder L, Miech EJ, Slade A, Birken S (2020). "
        "Coincidence analysis: a new method for causal inference in implementation science. Implementation Science "
        "15(1):108. doi:10.1186/s13012-020-01070-3"
    ),
}


def cite(paper: Manuscript, *works: str) -> str:
    paper.cited.update(works)
    return f"({'; '.join(works)})"


def write_references(paper: Manuscript) -> None:
    paper.heading("References")
    paper.blocks += [Paragraph(WORKS[work], "reference") for work in sorted(paper.cited)]
