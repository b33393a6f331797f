"""The figure of each study: our scores as lines, and the published ones as open marks."""

from pathlib import Path
from typing import Any

from cnasql.output.plots import COLOURS, drawing, save_figure

Row = dict[str, Any]


def draw_study(design: str, cells: list[Row], path: Path) -> None:
    if design == "measures":
        panels = [[(name, name, cells) for name in ("overall", "correct", "complete", "empty")]]
        x, series = "prevalence", ["analysis"]
    elif design == "imbalance":
        legs = {leg: [cell for cell in cells if cell["leg"] == leg] for leg in ("outcome", "cause", "non-cause")}
        panels = [
            [(f"{leg}: {name}", name, own) for leg, own in legs.items()]
            for name in ("correct", "complete", "error_free")
        ]
        x, series = "ratio", ["analysis", "experiment"]
    else:
        panels, x, series = (
            [[("share of tables with a model", "model_returned", cells)]],
            "rows",
            ["analysis", "factors", "outcome"],
        )

    with drawing(max(6, 3.1 * len(panels[0])), 2.6 * len(panels) + 0.9) as figure:
        axes = figure.subplots(len(panels), len(panels[0]), sharex=True, sharey=True, squeeze=False)
        for plot, (title, score, rows) in zip(axes.flat, (panel for row in panels for panel in row), strict=True):
            lines: dict[str, list[Row]] = {}
            for row in rows:
                lines.setdefault(" ".join(row[key] for key in series).strip(), []).append(row)
            for i, (name, own) in enumerate(lines.items()):
                analysis, hue = divmod(i, 4) if design == "imbalance" else (0, i)
                at, colour = [row[x] for row in own], COLOURS[hue % len(COLOURS)]
                plot.plot(at, [row.get(score) for row in own], ("-", "--", ":")[analysis % 3], color=colour, label=name)
                plot.plot(
                    at,
                    [row.get(f"published_{score}") for row in own],
                    "o",
                    color=colour,
                    fillstyle="none",
                    markersize=4,
                )
            plot.set(title=title.replace("_", "-"), xlabel=x, xscale="log" if design == "noise" else "linear")
            plot.set_ylim(-0.02, None if design == "noise" else 1.02)
            plot.label_outer()
        if any(name.startswith("published") for name in cells[0]):
            axes[0, 0].plot([], [], "o", color="black", fillstyle="none", markersize=4, label="published")
        figure.legend(
            *axes[0, 0].get_legend_handles_labels(),
            loc="outside lower center",
            ncols={"noise": 2, "imbalance": 5}.get(design, 7),
            frameon=False,
        )
        save_figure(figure, path, path.suffix[1:].lower())
