"""The commands that are not simply one public function."""

from collections.abc import Callable
from typing import Annotated, NamedTuple

from typer import Argument, Option

from cnasql import api
from cnasql.cli.exits import as_command
from cnasql.cli.printing import print_plain
from cnasql.cli.workbench import app

MODEL = 'A model, such as "A*b + C <-> Y".'


def graph(
    formula: Annotated[str, Argument(help=MODEL, metavar="FORMULA")],
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="An SVG, PNG, PDF or DOT file. Default: stdout.")
    ] = None,
    dot: Annotated[bool, Option("--dot", help="Print DOT in place of SVG.")] = False,
) -> None:
    """Draw a model as a causal hypergraph."""
    with as_command():
        drawing = api.graph(formula)
        if output:
            api.save(drawing, output)
        else:
            print_plain(drawing.dot if dot else drawing.svg)


def submodel(
    x: Annotated[str, Argument(help=MODEL, metavar="X")],
    y: Annotated[str, Argument(help="The model that may contain it.", metavar="Y")],
    causal: Annotated[bool, Option("--causal", help="Let X skip the middle links of Y.")] = False,
) -> None:
    """Say whether X is a submodel of Y."""
    with as_command():
        holds = api.is_causal_submodel(x, y) if causal else api.is_submodel(x, y)
        print_plain("true" if holds else "false")


class Other(NamedTuple):
    callback: Callable[..., None]
    panel: str
    example: str


OTHERS = {
    "app": Other(app, api.FINDING, "cnasql app data/districts.toml"),
    "graph": Other(graph, api.USING, 'cnasql graph "A*b + C <-> Y" -o model.svg'),
    "submodel": Other(submodel, api.LOGIC, 'cnasql submodel "A + C <-> Y" "A*b + C <-> Y"'),
}
