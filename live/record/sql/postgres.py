"""The record in PostgreSQL.

A pooler such as PgBouncer may give each transaction another session. So no prepared statement,
setting or temporary table outlasts its transaction.
"""

import os
import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any
from urllib.parse import parse_qsl, unquote

import psycopg
import sqlalchemy
from psycopg import errors, sql
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from live.errors import Misconfigured
from live.record.sql.engine import DISK_FULL, Bulk

_POOL_SIZE = 10
_DEFAULTS = {"connect_timeout": "5", "tcp_user_timeout": "15000"}
_FIXED = {"application_name": "live", "client_encoding": "utf8"}
_HINTS_FOR_OTHER_DRIVERS = {"pgbouncer", "supa", "connection_limit", "pool_timeout"}
"""Hosts put these in the URLs that they hand out."""

_DURABLE = (
    "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"
)
_LETS_GO = "SET LOCAL idle_in_transaction_session_timeout = '20s'"
"""A process that hangs in mid-write would otherwise keep its locks from one that is starting."""
_WORTH_COPYING = 1000
"""From this many rows on, COPY saves more than making and dropping a table costs."""

_PROGRAM_LIMIT = "54"
"""The class of SQLSTATE for a value or a statement that is too large."""
_FAULTS_OF_THE_DATABASE = (
    errors.DataCorrupted,
    errors.IdleInTransactionSessionTimeout,
    errors.IndexCorrupted,
    errors.InsufficientPrivilege,
    errors.ReadOnlySqlTransaction,
    errors.UndefinedTable,
)


class Postgres:
    """An `Engine`. Its tables are in `schema`: `live`, unless the URL sets a `search_path`."""

    def __init__(self, url: str) -> None:
        options, size = _parse(url)
        self.search_path = _take_search_path(options)
        """As the URL gives it, or empty."""
        chosen = re.match(r'"([^"]+)"|(\w+)', self.search_path)
        self.schema = (chosen[1] or chosen[2].lower()) if chosen else "live"
        self.writes = self.streams = max(2, size * 3 // 10)
        self.reads = size - self.writes - self.streams
        self.reading = self.writing = sqlalchemy.create_engine(
            "postgresql+psycopg://",
            # With autocommit psycopg leaves BEGIN to us, and it shares a round trip with our settings.
            connect_args={**options, "autocommit": True, "prepare_threshold": None},
            pool_size=size // 2,
            max_overflow=size - size // 2,
            pool_use_lifo=True,
            use_native_hstore=False,
        )
        # Compiling a query that tries every board would take far longer than running it.
        self._for_all = (
            f"SET LOCAL search_path = {sql.Identifier(self.schema).as_string()}; SET LOCAL jit = off"
        )

    def begin(self, write: bool) -> str:
        return f"BEGIN; {self.settings(write)}"

    def settings(self, write: bool) -> str:
        return f"{self._for_all}; {_LETS_GO}; {_DURABLE}" if write else self._for_all

    def put(self, connection: Any, bulk: Bulk, rows: Sequence[Sequence[object]]) -> None:
        if len(rows) < _WORTH_COPYING:
            with psycopg.RawCursor(connection) as cursor:
                values = f"VALUES {_marks(len(rows), len(rows[0]))}"
                cursor.execute(bulk.insert(values), [*chain.from_iterable(rows)])
            return
        # COPY cannot replace rows, so they pass through a table of their own.
        connection.execute(f"CREATE TEMPORARY TABLE stage AS SELECT {bulk.columns} FROM {bulk.table} LIMIT 0")
        with connection.cursor().copy("COPY stage FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        connection.execute(f"{bulk.insert('SELECT * FROM stage')}; DROP TABLE stage")

    def interrupt(self, connection: Any) -> None:
        """Cancelling frees the server. Shutting the socket frees our thread, even if the server hangs."""
        with suppress(psycopg.Error, OSError), socket.socket(fileno=os.dup(connection.fileno())) as line:
            try:
                connection.cancel_safe(timeout=2)
            finally:
                line.shutdown(socket.SHUT_RDWR)

    def is_lost(self, connection: Any, error: BaseException) -> bool:
        """A primary that was demoted keeps its connections, and refuses their writes."""
        return connection.closed or isinstance(error, errors.ReadOnlySqlTransaction)

    def trouble(self, error: BaseException) -> str | None:
        cause = str(error).partition("\n")[0]
        if isinstance(error, errors.DiskFull):
            return DISK_FULL
        if isinstance(error, _FAULTS_OF_THE_DATABASE):
            return f"The record cannot be used: {cause}"
        if isinstance(error, psycopg.OperationalError) and (error.sqlstate or "")[:2] != _PROGRAM_LIMIT:
            return f"The record cannot be reached: {cause}"
        return None


@lru_cache(maxsize=256)
def _marks(rows: int, columns: int) -> str:
    """Such as `($1, $2), ($3, $4)`."""
    marks = [f"${number + 1}" for number in range(rows * columns)]
    return ", ".join(f"({', '.join(marks[at : at + columns])})" for at in range(0, len(marks), columns))


def _take_search_path(options: dict[str, Any]) -> str:
    """Removes it from libpq's `options`, which poolers refuse. Each transaction sets the schema anyway.

    Spaces separate the arguments in `options`, and a backslash escapes the next character.
    """
    setting = re.compile(r"(?<!\S)(?:-c\s*|--)search_path=((?:\\.|\S)*)")
    paths = setting.findall(options.get("options", ""))
    if not paths:
        return ""
    options["options"] = setting.sub("", options["options"]).strip()
    return re.sub(r"\\(.)", r"\1", paths[0])


def _parse(url: str) -> tuple[dict[str, Any], int]:
    """The options for libpq, and the pool's size.

    The password is taken out first: people leave its `/` and `#` unescaped, and libpq's errors quote the URL.
    """
    parts = re.fullmatch(r"\w+://(?:([^:/?]*)(?::([^@]*))?@)?([^?]*)\??(.*)", url, re.DOTALL)
    assert parts
    user, password, place, query = parts.groups("")
    if "@" in place.partition("/")[0]:
        raise Misconfigured("DATABASE_URL cannot be used: write the @ in its password as %40")
    options = {name: unquote(text) for name, text in [("user", user), ("password", password)] if text}
    options |= {name: text for name, text in parse_qsl(query) if name not in _HINTS_FOR_OTHER_DRIVERS}
    size = options.pop("pool_size", str(_POOL_SIZE))
    if not (size.isdecimal() and int(size) >= 6):
        raise Misconfigured("DATABASE_URL cannot be used: expected a pool_size of 6 or more")
    try:
        found = conninfo_to_dict(make_conninfo(f"postgresql://{place}", **options))
    except psycopg.ProgrammingError as error:
        raise Misconfigured(f"DATABASE_URL cannot be used: {str(error).strip()}") from None
    primary = {"target_session_attrs": "read-write"} if "," in str(found.get("host")) else {}
    return {**_DEFAULTS, **primary, **found, **_FIXED}, int(size)
