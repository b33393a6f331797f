"""SQL for a condition that comes without data."""

import cnasql


def test_sql_for_a_condition():
    assert cnasql.to_sql("A*b + !(c)", dialect="bigquery") == (
        "CASE WHEN NOT `A` IS NULL AND NOT `B` IS NULL AND NOT `C` IS NULL THEN "
        "GREATEST(LEAST(`A`, (1 - `B`)), `C`) END"
    )
    assert 'MIN("smoker", (1 - "old"))' in cnasql.to_sql("smoker*!old <-> ill", dialect="sqlite")
