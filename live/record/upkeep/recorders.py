"""What ties the record to one Redis: its identity, and the recorders that work on it."""

from hashlib import blake2b

from live.record.sql.database import Bulk, Transaction


def identity(db: Transaction) -> tuple[str, str]:
    """The record's id, and its secret."""
    return tuple(db.rows("SELECT id, secret FROM identity")[0])


def ban_key(db: Transaction) -> str:
    """Boards' documents hold it, so it tells nothing of the secret."""
    return blake2b(identity(db)[1].encode(), digest_size=16, person=b"erased bans").hexdigest()


def beat(db: Transaction, recorder: str, until: int) -> None:
    """Only on PostgreSQL, where there can be several."""
    _end_stalled(db)
    db.put(Bulk("recorders", "name", "until"), [(recorder, until)])


def _end_stalled(db: Transaction) -> None:
    """A recorder that hangs in mid-commit would keep its locks from whoever takes over."""
    db.rows(
        """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE application_name = 'live' AND usename = current_user AND wait_event = 'ClientRead'
            AND state_change < now() - interval '3 seconds' AND pid IN (
                SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity
                WHERE application_name = 'live' AND datname = current_database() AND wait_event_type = 'Lock'
            )"""
    )


def leave(db: Transaction, recorder: str) -> None:
    db.run("DELETE FROM recorders WHERE name = ?", recorder)


def recorders(db: Transaction, now: int) -> dict[str, int]:
    return dict(db.rows("SELECT name, until FROM recorders WHERE until > ?", now))
