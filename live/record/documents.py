"""Documents that belong to no board: named tokens, revocations, families, and erasures and merges."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct, json

from live.ranking import patterns
from live.record.sql.database import Transaction
from live.record.sql.rows import look_up
from live.wire import Rules


class _Ruled(Struct):
    rules: Rules


def families(db: Transaction) -> dict[str, Rules]:
    rows = db.rows("SELECT id, document FROM tokens WHERE kind = 'families'")
    return {pattern: json.decode(document, type=_Ruled).rules for pattern, document in rows}


def families_among(db: Transaction, boards: Iterable[str]) -> list[str]:
    """Those that any of these boards belongs to."""
    keys = (("families", prefix) for name in boards for prefix in patterns.prefixes_of(name))
    return sorted(row[0] for row in look_up(db, "tokens", "kind, id", "id", keys))


def links(db: Transaction) -> dict[str, bool]:
    """The document of each named token, and whether it has been revoked."""
    sql = """SELECT document, id IN (SELECT id FROM tokens WHERE kind = 'revoked') FROM tokens
        WHERE kind = 'links' ORDER BY expires, id"""
    return dict(db.rows(sql))


def every(db: Transaction) -> list[tuple[str, str, str]]:
    return db.rows("SELECT kind, id, document FROM tokens")


def of_kind(db: Transaction, kind: str) -> list[str]:
    return [row[0] for row in db.rows("SELECT document FROM tokens WHERE kind = ? ORDER BY id", kind)]


def one(db: Transaction, kind: str, name: str) -> str | None:
    document: str | None = db.value("SELECT document FROM tokens WHERE kind = ? AND id = ?", kind, name)
    return document


def expired(db: Transaction, now: int) -> list[Any]:
    return db.rows(
        "SELECT kind, id FROM tokens WHERE expires < ? AND kind NOT IN ('erasing', 'merging')", now
    )
