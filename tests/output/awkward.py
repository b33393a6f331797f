"""Names that are markup, formulas or code in some format."""

import pyarrow as pa

import cnasql

AWKWARD = ["<b>", "=1+1", 'a"b', "$x_1$ & \\ |"]


def awkward_table():
    table = cnasql.simulate("A*b + C <-> Y", kind="fuzzy", rows=40, noise=0.05)
    return pa.table([*table.columns, [f"=cmd|<i>{i}</i>" for i in range(40)]], names=[*AWKWARD, "case"])
