"""Named tokens and revocations."""

from live.record.database import Transaction


def links(db: Transaction, now: int) -> list[str]:
    """The documents of named tokens that are still in force."""
    sql = """SELECT document FROM tokens WHERE kind = 'links' AND expires > ?
        AND id NOT IN (SELECT id FROM tokens WHERE kind = 'revoked') ORDER BY expires, id"""
    return [row[0] for row in db.rows(sql, now)]


def link(db: Transaction, token: str) -> str | None:
    document: str | None = db.value("SELECT document FROM tokens WHERE kind = 'links' AND id = ?", token)
    return document


def every(db: Transaction) -> list[tuple[str, str, str]]:
    return db.rows("SELECT kind, id, document FROM tokens")


def expired(db: Transaction, now: int) -> list[tuple[str, str]]:
    return db.rows("SELECT kind, id FROM tokens WHERE expires < ?", now)
