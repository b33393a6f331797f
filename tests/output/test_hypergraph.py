"""A model's graph, in each format, and its layout."""

import io
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import cnasql
from cnasql.output.layout import layered

SVG = "{http://www.w3.org/2000/svg}"


@pytest.mark.parametrize(
    ("formula", "labels", "dots", "diamonds"),
    [
        ("A*b + c <-> Y", ["A", "B", "C", "Y"], 1, 2),
        ("(A + B <-> C)*(c*D + A*B <-> E)", ["A", "B", "C", "D", "E"], 2, 1),
        ("(A*B <-> C)*(c + D <-> A)", ["A", "B", "C", "D"], 1, 1),
        ("A=1*B=2 + A=0 <-> Y=1", ["A=0", "A=1", "B=2", "Y=1"], 1, 0),
        ("(age <= 30)*region!=West + age > 50 <-> Y", ["Y", "age > 50", "age ≤ 30", "region≠West"], 1, 0),
        ("(30 < age <= 50)*A <-> Y", ["30 < age ≤ 50", "A", "Y"], 1, 0),
        ("a <-> y", ["A", "not Y"], 0, 1),
        ('"<b>"*!"a""b" <-> "=1+1"', ["<b>", "=1+1", 'a"b'], 1, 1),
    ],
)
def test_hypergraphs(formula, labels, dots, diamonds):
    drawing = cnasql.graph(formula)
    root = ElementTree.fromstring(drawing._repr_svg_())
    assert sorted(text.text for text in root.iter(f"{SVG}text")) == labels
    assert [len(root.findall(f"*[@class='{name}']")) for name in ("and", "not")] == [dots, diamonds]
    assert [drawing.dot.count("shape=point"), drawing.dot.count("odiamond")] == [dots, diamonds]
    assert all('label="{}"'.format(label.replace('"', '\\"')) in drawing.dot for label in labels)


def test_a_graph_saves_for_print(tmp_path):
    drawing = cnasql.graph("(A + B <-> C)*(c*D + A*B <-> E)")
    for suffix in ("png", "pdf"):
        cnasql.save(drawing, tmp_path / f"model.{suffix}")
    image = Image.open(io.BytesIO((tmp_path / "model.png").read_bytes()))
    assert round(image.info["dpi"][0]) == 300 and image.convert("L").getextrema()[0] < 60
    assert (tmp_path / "model.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(cnasql.CnaError, match="svg, png, pdf, dot"):
        cnasql.save(drawing, tmp_path / "model.jpg")


@pytest.mark.parametrize("seed", range(30))
def test_no_boxes_overlap_and_each_edge_joins_its_own(seed):
    rng = np.random.default_rng(seed)
    widths = rng.choice([9, 40, 120], rng.integers(2, 12)).tolist()
    edges = [tuple(rng.choice(len(widths), 2, replace=False).tolist()) for _ in range(rng.integers(1, 15))]
    layout = layered(widths, edges)
    for (a, (ax, ay)), (b, (bx, by)) in combinations(zip(widths, layout.centres, strict=True), 2):
        assert abs(ax - bx) >= (a + b) / 2 or abs(ay - by) >= 29
    for edge, route in zip(edges, layout.routes, strict=True):
        for node, (x, y) in zip(edge, (route[0], route[-1]), strict=True):
            assert abs(x - layout.centres[node][0]) == pytest.approx(widths[node] / 2)
            assert abs(y - layout.centres[node][1]) <= 12
