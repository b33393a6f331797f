"""Our style for matplotlib, used without touching its global state."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000", "#999999")
"""Okabe and Ito's, which colour-blind readers can tell apart."""

FONTS = ("DejaVu Sans", "Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS")
"""The one that comes with matplotlib, then common ones that have the scripts which it lacks."""

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "cnasql",
    "pdf.fonttype": 42,  # TrueType, as journals ask
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}

_UNDATED = {"svg": {"Date": None, "Creator": None, "Format": None, "Type": None}, "pdf": {"CreationDate": None}}


@cache
def _font_families() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [*(name for name in FONTS if name in installed), "sans-serif"]


@contextmanager
def drawing(width: float, height: float) -> Iterator[Figure]:
    """A figure of so many inches. Save it within the block."""
    with matplotlib.rc_context(_STYLE | {"font.family": _font_families()}), warnings.catch_warnings():
        # The text stays text in SVG, so the reader's fonts draw what ours lack.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield Figure((width, height), layout="constrained")


def save_figure(figure: Figure, target: Any, form: str, dpi: float = 130) -> None:
    """The same figure gives the same bytes."""
    figure.savefig(target, format=form, dpi=dpi, metadata=_UNDATED.get(form))
