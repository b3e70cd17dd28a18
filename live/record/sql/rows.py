"""Rows that wait to be written, so that each table takes them at once and in the order of its key."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any, TypeVar

from live.batching import in_parts
from live.ranking import patterns
from live.record.sql.database import Bulk, Transaction

T = TypeVar("T")
K = TypeVar("K", bound=tuple[Any, ...])
_RUN = 4000
_KEYS_IN_A_QUERY = 256


class Rows:
    def __init__(self, db: Transaction) -> None:
        self._db = db
        self._waiting: defaultdict[Bulk, dict[tuple[Any, ...], tuple[Any, ...] | None]] = defaultdict(dict)

    def put(self, bulk: Bulk, key: tuple[Any, ...], *others: object) -> None:
        self._waiting[bulk][key] = key + others

    def delete(self, bulk: Bulk, key: tuple[Any, ...]) -> None:
        self._waiting[bulk][key] = None

    def write(self, only: Bulk | None = None) -> Transaction:
        for bulk in [only] if only else list(self._waiting):
            rows = self._waiting.pop(bulk, {})
            delete_rows(self._db, bulk, [key for key, row in rows.items() if row is None])
            self._db.put(bulk, in_order(filter(None, rows.values())))
        return self._db


def delete_rows(db: Transaction, bulk: Bulk, keys: list[tuple[Any, ...]]) -> None:
    if keys:
        matching = " AND ".join(f"{column} = ?" for column in bulk.key.split(", "))
        db.run_each(f"DELETE FROM {bulk.table} WHERE {matching}", keys)


def in_order(items: Iterable[T], key: Callable[[T], Any] | None = None) -> list[T]:
    """A stable sort in short steps, since the thread that answers writes waits for each."""
    every: list[Any] = list(items)
    if len(every) <= _RUN:
        return sorted(every, key=key)
    runs = [sorted(every[at : at + _RUN], key=key) for at in range(0, len(every), _RUN)]
    sample = sorted((item for run in runs for item in run[:: _RUN // 20]), key=key)
    edges = [key(item) if key else item for item in sample[20::20]]
    cuts = [[0, *(bisect_left(run, edge, key=key) for edge in edges), len(run)] for run in runs]
    ordered: list[T] = []
    for part in range(len(edges) + 1):
        pieces = (run[own[part] : own[part + 1]] for run, own in zip(runs, cuts))
        ordered += sorted(chain.from_iterable(pieces), key=key)
    return ordered


def of_one(player: str | None, column: str = "player") -> tuple[str, list[str]]:
    """A condition that narrows a list to one player if one is given, and its parameters."""
    return ("", []) if player is None else (f"AND {column} = ?", [player])


def reached_by(column: str, wanted: Sequence[str]) -> tuple[str, list[str]]:
    """A condition that a board's name matches one of these patterns, and its parameters."""
    condition = " OR ".join([f"{column} BETWEEN ? AND ?"] * len(wanted)) or "1 = 0"
    return f"({condition})", [end for pattern in wanted for end in patterns.span(pattern)]


def look_up(
    db: Transaction, table: str, by: str, columns: str, keys: Iterable[Sequence[object]]
) -> list[Any]:
    """The `columns` of the rows that have one of these keys in the columns `by`."""
    found = []
    for some in in_parts(sorted({*map(tuple, keys)}), _KEYS_IN_A_QUERY):
        found += _with_keys(db, table, by, columns, some)
    return found


def look_up_each(
    db: Transaction, table: str, by: str, columns: str, board: int, keys: Iterable[K], grouped_by: str = ""
) -> Iterator[tuple[K, Any]]:
    """The same within one board, with each row beside its key. No key may be given twice.

    The database tells which key a row has by a number, which costs far less than reading the key back.
    """
    number = f"wanted.column{by.count(',') + 3}"
    grouping = grouped_by and f"GROUP BY {number}, {grouped_by}"
    for some in in_parts(sorted(keys), _KEYS_IN_A_QUERY):
        whole = [(board, *key) for key in some]
        for row in _with_keys(db, table, f"board, {by}", f"{number}, {columns}", whole, grouping):
            yield some[row[0]], row[1:]


def _with_keys(
    db: Transaction, table: str, by: str, columns: str, keys: Sequence[Sequence[object]], grouping: str = ""
) -> list[Any]:
    # SQLite keeps each statement that it has compiled, so there are few sizes. NULL matches nothing.
    size = 2 ** (len(keys) - 1).bit_length()
    nulls = [None] * len(keys[0]) * (size - len(keys))
    sql = f"SELECT {columns} FROM {_joined(table, by, size)} {grouping}"
    return db.rows(sql, *chain.from_iterable(keys), *nulls)


@cache
def _joined(table: str, by: str, size: int) -> str:
    """The table beside that many keys, each of which ends in its own number."""
    names = by.split(", ")
    marks = ", ".join(f"({'?, ' * len(names)}{number})" for number in range(size))
    matching = " AND ".join(f"{name} = wanted.column{number}" for number, name in enumerate(names, 1))
    return f"(VALUES {marks}) AS wanted CROSS JOIN {table} WHERE {matching}"
