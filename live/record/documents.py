"""Documents that belong to no board: named tokens, revocations, families and erasures under way."""

from typing import Any

from msgspec import Struct, json

from live.record.database import Transaction
from live.wire import Rules


class _Ruled(Struct):
    rules: Rules


def families(db: Transaction) -> dict[str, Rules]:
    rows = db.rows("SELECT id, document FROM tokens WHERE kind = 'families'")
    return {pattern: json.decode(document, type=_Ruled).rules for pattern, document in rows}


def links(db: Transaction, now: int) -> list[str]:
    """The documents of named tokens that are still in force."""
    sql = """SELECT document FROM tokens WHERE kind = 'links' AND expires > ?
        AND id NOT IN (SELECT id FROM tokens WHERE kind = 'revoked') ORDER BY expires, id"""
    return [row[0] for row in db.rows(sql, now)]


def every(db: Transaction) -> list[tuple[str, str, str]]:
    return db.rows("SELECT kind, id, document FROM tokens")


def expired(db: Transaction, now: int) -> list[Any]:
    return db.rows("SELECT kind, id FROM tokens WHERE expires < ? AND kind <> 'erasing'", now)
