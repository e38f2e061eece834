"""SQL for many rows at once."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table

from streams.mirror.rows import Row

_MOST_PARAMETERS = 10_000


def among(column: ColumnElement[Any], values: Iterable[str]) -> Iterator[ColumnElement[bool]]:
    """`column IN values`, in as many conditions as a database's limit on parameters needs."""
    return (column.in_(chunk) for chunk in batched(values, _MOST_PARAMETERS, strict=False))


def insert(connection: Connection, table: Table, rows: Sequence[Row]) -> None:
    """Insert rows that have a value for each column, in order."""
    if not rows:
        return
    names, dialect = table.columns.keys(), connection.dialect
    if dialect.driver == "psycopg":  # COPY takes a fraction of the time
        driver: Any = connection.connection.driver_connection
        columns = ", ".join(map(dialect.identifier_preparer.quote, names))
        with driver.cursor() as cursor, cursor.copy(f"COPY {table.name} ({columns}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    else:
        connection.execute(table.insert(), [dict(zip(names, row, strict=True)) for row in rows])
