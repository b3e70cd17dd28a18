"""What is waiting for the janitor, and its changes to many rows, a few at a time."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any, NamedTuple

from msgspec import Struct, json

from live.ranking.addresses import stored_id
from live.record import boards
from live.record.boards import KEYS
from live.record.rankings import archive, trail
from live.record.sql.database import Record, Transaction
from live.runner import Turn

_CHUNK = 5000
"""Rows changed in one transaction, so that the tables never wait long."""
MOST_DUE = 1500


class Due(NamedTuple):
    id: int
    document: str
    due_token: int
    deleted: bool
    woken: bool
    """Whether more than the passing of time has made it due."""
    has_held: bool


class Job(NamedTuple):
    """An action of several steps that has been begun."""

    board: int
    board_name: str
    player: str
    plan: bytes


class Chores(NamedTuple):
    boards: list[Due]
    jobs: list[Job]
    erasures: list[str]
    merges: list[str]
    families: dict[int, str]
    """By the ids of their rosters, those whose boards have something to follow."""


def waiting(db: Transaction, now: int, homes: range, left_since: int) -> Chores:
    """A worker's own work counts only if begun before `left_since`, as the worker is then likely gone."""
    at_home = "home >= ? AND home < ?"
    sql = f"""SELECT id, document, due_token, deleted, due = 0 OR still_woken = 1,
            EXISTS (SELECT 1 FROM held WHERE board = b.id)
        FROM boards b WHERE due <= ? AND {at_home} ORDER BY due LIMIT {MOST_DUE}"""
    due = [Due(*row) for row in db.rows(sql, now, homes.start, homes.stop)]
    sql = f"""SELECT j.board, b.name, j.player, j.plan FROM jobs j CROSS JOIN boards b
        WHERE b.id = j.board AND b.deleted = 0 AND {at_home} AND j.begun NOT BETWEEN ? AND ?"""
    recent = left_since, 2 * now - left_since
    jobs = [Job(*row) for row in db.rows(sql, homes.start, homes.stop, *recent)]
    sql = "SELECT kind, id FROM tokens WHERE kind IN ('erasing', 'merging') AND expires NOT BETWEEN ? AND ?"
    left = db.rows(sql, *recent) if 0 in homes else []
    erasures, merges = ([name for kind, name in left if kind == own] for own in ("erasing", "merging"))
    sql = f"""SELECT b.id, b.name FROM (SELECT DISTINCT board FROM actions WHERE spreads = 1) AS a
        CROSS JOIN boards b WHERE b.id = a.board AND b.deleted = 0 AND {at_home}"""
    return Chores(due, jobs, erasures, merges, dict(db.rows(sql, homes.start, homes.stop)))


def put_off(db: Transaction, due: Due, until: int, has_failed: bool = False) -> None:
    """After a look that has failed, the next one still has to do what the board was woken for."""
    sql = "UPDATE boards SET due = ?, still_woken = ? WHERE id = ? AND due_token = ?"
    db.run(sql, until, int(has_failed and due.woken), due.id, due.due_token)


def note_settings(db: Transaction, settings: str) -> None:
    """If they are not those that boards were last tended under, every board with periods is looked at.

    Watched boards always are, since the last recorder may have stopped while it was looking at one.
    """
    boards.bring_forward(db, boards.watched(db), 1)
    if db.run("UPDATE identity SET tended_under = ? WHERE tended_under <> ?", settings, settings):
        ends = "period <> 'all' OR announced > 0"
        db.run(f"UPDATE boards SET due = 0 WHERE id IN (SELECT board FROM periods WHERE {ends})")


async def purge(record: Record, board: int, turn: Turn) -> None:
    for table in KEYS:
        for public in False, True:
            await _sweep(record, turn, table, (stored_id(board, public),), f"DELETE FROM {table} WHERE")


async def purge_copy(record: Record, board: int, document: str, turn: Turn) -> None:
    """Deletes most of a thawed board's public copy, so that the tables have little to do when it is dropped.

    Nothing is deleted unless the board is still as `document` says, since a new freeze fills a new copy.
    """
    for table in "entries", "players", "words":
        statement = (
            f"DELETE FROM {table} WHERE EXISTS (SELECT 1 FROM boards WHERE id = ? AND document = ?) AND"
        )
        await _sweep(record, turn, table, (stored_id(board, True),), statement, values=(board, document))


async def index_archived(record: Record, board: int, period: str, turn: Turn) -> None:
    statement = "UPDATE entries SET archived = 1 WHERE archived = 0 AND"
    await _sweep(record, turn, "entries", (board, period), statement)
    group: str | None = ""
    while (group := await record.write(archive.put_signposts, board, period, group or "")) is not None:
        await turn.again()


async def trim_trail(record: Record, oldest: int, turn: Turn) -> None:
    if record.postgres:
        await record.write(trail.drop_parts, oldest)
    elif await record.read(_any_board_before, oldest):
        await _sweep(record, turn, "trail", (), f"DELETE FROM trail WHERE recorded_at < {oldest} AND", 0.05)


class _Created(Struct):
    created: int


_read_created = json.Decoder(_Created).decode


def _any_board_before(db: Transaction, at: int) -> bool:
    with closing(db.batches("SELECT document FROM boards", (), 500)) as batches:
        return any(_read_created(row[0]).created < at for rows in batches for row in rows)


async def _sweep(
    record: Record,
    turn: Turn,
    table: str,
    within: Sequence[object],
    statement: str,
    rest: float = 0,
    values: Sequence[object] = (),
) -> None:
    after = None
    while after := await record.write(_sweep_chunk, table, within, statement, values, after):
        await turn.again(rest)


def _sweep_chunk(
    db: Transaction,
    table: str,
    within: Sequence[object],
    statement: str,
    own: Sequence[object],
    after: Sequence[object] | None,
) -> Any:
    """Run `statement` on the next chunk of rows whose key starts with `within`. Returns where to go on.

    The statement ends in WHERE or AND, and `own` are its values.
    """
    columns = KEYS[table].split(", ")
    rest = columns[len(within) :]
    key, marks = ", ".join(rest), ", ".join("?" * len(rest))
    conditions, values = ["1 = 1", *(f"{column} = ?" for column in columns[: len(within)])], [*within]
    if after:
        conditions.append(f"({key}) > ({marks})")
        values += after
    sql = f"SELECT {key} FROM {table} WHERE {' AND '.join(conditions)} ORDER BY {key} LIMIT 1 OFFSET {_CHUNK}"
    last = next(iter(db.rows(sql, *values)), None)
    if last:
        conditions.append(f"({key}) <= ({marks})")
        values += last
    db.run(f"{statement} {' AND '.join(conditions)}", *own, *values)
    return last
