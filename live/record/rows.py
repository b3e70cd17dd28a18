"""Rows that wait to be written, so that each table takes them at once and in the order of its key."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from live.record.database import Bulk, Transaction

T = TypeVar("T")
_RUN = 4000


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
    """A stable sort, in short runs and then a merge, since the thread that answers writes waits for each."""
    every: list[Any] = list(items)
    if len(every) > _RUN:
        every = [item for at in range(0, len(every), _RUN) for item in sorted(every[at : at + _RUN], key=key)]
    every.sort(key=key)
    return every
