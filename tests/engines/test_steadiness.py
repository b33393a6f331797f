"""Sums from different rows are never mixed: not under concurrent writes, and not from a random sample."""

import pytest
from comparing import some_cases
from support import assert_same, on_statement

import cnasql
from cnasql import CnaError
from cnasql.engines.traits import TRAITS
from cnasql.sources.user_sql import tables_in

TABLE = some_cases(8, "crisp", 4, 300)
SEARCH = {"outcome": "d", "con": 0.8, "cov": 0.8, "maxstep": "2,2,3", "counting": "sql"}


def test_concurrent_writes_are_either_unseen_or_refused(warehouse):
    if warehouse.dialect == "duckdb":
        pytest.skip("a reader locks out writers")
    stored = warehouse.put(TABLE)

    def insert(text):
        if "batch" in text:
            warehouse.execute(f"INSERT INTO {stored['table']} VALUES (1, 1, 1, 0)")

    with on_statement(insert):
        if warehouse.has_snapshot:
            assert_same(cnasql.cna(**SEARCH, **stored).asf, cnasql.cna(TABLE, **SEARCH).asf)
        else:
            with pytest.raises(CnaError, match="changed during the analysis"):
                cnasql.cna(**SEARCH, **stored)
    assert warehouse.execute(f"SELECT COUNT(*) FROM {stored['table']}")[0][0] > len(TABLE)


def test_a_random_filter_is_refused(warehouse):
    with pytest.raises(CnaError, match="random sample"):
        cnasql.cna(where=warehouse.coin, **SEARCH, **warehouse.put(TABLE))


@pytest.mark.only("duckdb", "sqlite", "postgres", "mariadb")
def test_a_view_that_samples_is_refused(warehouse):
    name = warehouse.put(TABLE)["table"]
    warehouse.execute(f"CREATE VIEW {name}_sample AS SELECT * FROM {name} WHERE {warehouse.coin}")
    source = getattr(warehouse, "admin", warehouse.source)
    with pytest.raises(CnaError, match="random sample"):
        cnasql.cna(source, table=f"{name}_sample", **SEARCH)


@pytest.mark.only("duckdb", "postgres")
def test_tablesample_is_refused(warehouse):
    stored = warehouse.put(TABLE)
    share = "50 PERCENT" if warehouse.dialect == "duckdb" else "50"
    with pytest.raises(CnaError, match="random sample"):
        cnasql.cna(stored["source"], query=f"SELECT * FROM {stored['table']} TABLESAMPLE BERNOULLI ({share})", **SEARCH)


def test_a_sample_that_is_read_once_is_analysed():
    assert len(cnasql.cna(TABLE, **SEARCH | {"counting": "memory"}, where="random() < 0.9").asf)
    with pytest.raises(CnaError, match="random sample"):
        cnasql.cna(TABLE, **SEARCH, where="random() < 0.9")


@pytest.mark.only("duckdb", "sqlite", "postgres", "mariadb")
def test_a_plain_filter_costs_no_fingerprint(warehouse):
    statements = []
    with on_statement(statements.append):
        cnasql.cna(where="a + b >= 0 AND COALESCE(c, 0) IN (0, 1)", **SEARCH, **warehouse.put(TABLE))
    assert statements and not [text for text in statements if "digest" in text]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM t LIMIT 100",
        "SELECT * FROM t USING SAMPLE 10%",
        "SELECT * FROM t WHERE made_by_the_user(x)",
        "SELECT DISTINCT ON (person) * FROM t",
        "SELECT * FROM t WHERE seen > now() - INTERVAL 1 HOUR",
        "SELECT * FROM t QUALIFY row_number() OVER (PARTITION BY person) = 1",
    ],
)
def test_sql_that_may_choose_other_rows(query):
    assert tables_in([query], TRAITS["duckdb"]) is None
