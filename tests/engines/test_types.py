"""The types that drivers report, among them those that no engine of the suite has."""

from cnasql.engines.types import Type, type_of


def test_the_types_that_drivers_report():
    codes = {
        ("snowflake", 0): Type.DECIMAL,
        ("snowflake", 13): Type.BOOLEAN,
        ("bigquery", "FLOAT"): Type.DOUBLE,
        ("bigquery", "BIGNUMERIC"): Type.DECIMAL,
        ("databricks", "float"): Type.SINGLE,
        ("redshift", 1043): Type.TEXT,
        ("trino", "decimal(8, 3)"): Type.DECIMAL,
        ("trino", "varchar(20)"): Type.TEXT,
        ("trino", "array(bigint)"): Type.NESTED,
        ("bigquery", "RECORD"): Type.NESTED,
        ("trino", "interval day to second"): Type.OTHER,
    }
    assert {(dialect, code): type_of(code, dialect) for dialect, code in codes} == codes
