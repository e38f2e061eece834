"""Connecting to SQLite or PostgreSQL, and telling an outage from a wrong setting."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

PATIENCE = 10
"""Seconds to wait for a connection, or for another program's lock."""
_WRITERS_LOCK = int.from_bytes(b"kpe")
_POSTGRESQL = {
    "connect_timeout": PATIENCE,
    "keepalives_idle": PATIENCE,
    "tcp_user_timeout": 3 * PATIENCE * 1000,
    "client_encoding": "utf8",
    "application_name": "kpe mirror",
}
_REFUSED_LOGIN = re.compile("authentication failed|no password supplied|does not exist|no pg_hba|invalid connection")
_PASSING_IN_SQLITE = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL", "SQLITE_IOERR")
_FORMS = "a file's path, sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME, with the password percent-encoded"


class DatabaseUnavailableError(ConnectionError):
    """Wait, and try again."""


class DatabaseSettingError(ValueError):
    """Waiting will not help: the address, a login or a right must change."""


def open_engine(address: str) -> Engine:
    """An engine for a URL, or for the path of an SQLite file. It connects on first use."""
    url = _parse(address)
    if url.get_backend_name() == "sqlite":
        engine = create_engine(url, hide_parameters=True, isolation_level="AUTOCOMMIT")
        event.listen(engine, "connect", _set_up_sqlite)
        return engine
    try:
        settings = {name: value for name, value in _POSTGRESQL.items() if name not in url.query}
        return create_engine(url, hide_parameters=True, isolation_level="READ COMMITTED", connect_args=settings)
    except ImportError:
        raise DatabaseSettingError("PostgreSQL needs a driver: pip install 'psycopg[binary]'") from None


@contextmanager
def writing(engine: Engine) -> Iterator[Connection]:
    """A transaction, during which no other mirror writes. A failure is raised as one of this module's errors."""
    try:
        with engine.begin() as connection:
            if engine.name == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                # A mirror that hangs must not hold the lock for ever, nor wait for it in silence.
                connection.exec_driver_sql(
                    f"SET LOCAL idle_in_transaction_session_timeout = '60s'; SET LOCAL lock_timeout = '{PATIENCE}s'"
                )
                connection.execute(select(func.pg_advisory_xact_lock(_WRITERS_LOCK)))
            yield connection
    except (DBAPIError, engine.dialect.loaded_dbapi.Error) as error:
        engine.dispose()
        raise _explain(engine, getattr(error, "orig", error)) from None


def check_encoding(connection: Connection) -> None:
    """Refuse a database that could not hold every character."""
    if connection.dialect.name == "postgresql":
        encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding != "UTF8":
            raise DatabaseSettingError(f"the database's encoding is {encoding}: make one with ENCODING 'UTF8'")


def erase_old_pages(engine: Engine) -> bool:
    """Empty SQLite's write-ahead log, where deleted text lingers. False if a reader is in the way."""
    if engine.name != "sqlite":
        return True
    with suppress(sqlite3.Error), closing(engine.raw_connection()) as connection:
        driver: Any = connection.driver_connection
        driver.execute("PRAGMA busy_timeout = 0")
        try:
            return not driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        finally:
            driver.execute(f"PRAGMA busy_timeout = {PATIENCE * 1000}")
    return False


def _parse(address: str) -> URL:
    """No message quotes the address, which may hold a password."""
    if not re.search("[:=]", address):
        address = f"sqlite:///{address}"
    with suppress(ArgumentError, ValueError):
        url = make_url(address)
        if url.get_backend_name() in ("postgres", "postgresql") and "@" not in f"{url.host}{url.database}":
            return url.set(drivername="postgresql+psycopg")
        if url.drivername == "sqlite" and url.database not in (None, "", ":memory:") and not url.host:
            return url
    raise DatabaseSettingError(f"DATABASE_URL must be {_FORMS}")


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.execute(f"PRAGMA busy_timeout = {PATIENCE * 1000}")
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA cache_size = -65536")  # kibibytes
    if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():  # A site's own database keeps its mode.
        connection.execute("PRAGMA journal_mode = WAL")  # so that readers and the mirror never wait for each other


def _explain(engine: Engine, error: Any) -> Exception:
    url = engine.url
    cause = str(error).partition("\n")[0]  # The rest may quote a row.
    if engine.name == "sqlite":
        name, will_pass = url.database, getattr(error, "sqlite_errorname", "").startswith(_PASSING_IN_SQLITE)
    else:
        name = f"{url.database} at {url.host or url.query.get('host', 'the local socket')}"
        will_pass = isinstance(error, engine.dialect.loaded_dbapi.OperationalError) and not _REFUSED_LOGIN.search(cause)
    return (DatabaseUnavailableError if will_pass else DatabaseSettingError)(f"cannot use the database {name}: {cause}")
