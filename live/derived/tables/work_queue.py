"""The queue of what each derived board has still to do. Every task can be done twice without harm."""

import secrets
import time
from collections.abc import Callable, Iterable
from typing import ClassVar, Literal, NamedTuple

from msgspec import Struct, msgpack
from msgspec.structs import replace

from live.derived.commands import Restate
from live.ranking.addresses import Address
from live.ranking.effects import Revised
from live.ranking.times import NEVER
from live.record.sql.database import Bulk, Transaction

STEP = 1000
"""About how many entries one task, and one step of the recorder, deals with."""
_WORK = Bulk("derived_work", "board, lane, since, id", "task")

REVIEWS, CHANGES, SCANS = range(3)
"""The lanes of the queue, so that a long scan never holds up a new score."""


class PartKey(NamedTuple):
    """Where a player's entries in one period of a source are, with those in groups."""

    source: int
    player: str
    period: str


class TotalKey(NamedTuple):
    """Where an entry of the derived board is."""

    entrant: str
    period: str
    group: str = ""

    @property
    def address(self) -> Address:
        return Address(self.period, self.group)


class Naming(NamedTuple):
    source: int
    player: str
    cause: Literal["joined", "renamed", "thawed"]


class StandIn(NamedTuple):
    """The id under which an erased player's entries stay in final periods."""

    player: str
    id: str


class Amendment(NamedTuple):
    """What one action has done to a final period of a source.

    For a penalty or a bonus the source is the derived board itself, and the period may be open.
    """

    source: int
    revised: Revised


class NewTotal(NamedTuple):
    player: str
    result: bytes
    replaces_one: bool
    group: str = ""


class Revising(NamedTuple):
    """What follows from that for a final period of the derived board."""

    revised: Revised
    totals: list[NewTotal]


class Task(Struct, tag=True, array_like=True):
    lane: ClassVar[int] = SCANS


class Review(Task):
    """The board, or one that may be its source, has changed."""

    lane = REVIEWS


class Changes(Task):
    lane = CHANGES
    part_keys: list[PartKey] = []
    """To be read again."""
    total_keys: list[TotalKey] = []
    """To be sent again."""
    names: list[Naming] = []
    erased_at_source: list[str] = []
    erased_here: list[str] = []
    restated: list[Restate] = []
    """To be sent again."""
    amendments: list[Amendment] = []
    revisings: list[Revising] = []
    """To be sent again."""
    stand_ins: list[StandIn] = []
    """Of those who are erased. Nothing else knows them once the erasure has ended."""

    def __len__(self) -> int:
        return sum(len(getattr(self, field)) for field in self.__struct_fields__)

    def split_off_erasures(self) -> tuple["Changes", "Changes"]:
        """The rest, and the erasures. Those come last, after the entries that they took away."""
        erasures = Changes(
            erased_at_source=self.erased_at_source, erased_here=self.erased_here, stand_ins=self.stand_ins
        )
        return replace(self, erased_at_source=[], erased_here=[], stand_ins=[]), erasures

    def extend(self, other: "Changes") -> None:
        for field in self.__struct_fields__:
            getattr(self, field).extend(getattr(other, field))


class PutOff(Changes):
    """What a step had no time for. It is finished before anything else is begun, or it might never be."""


class ScanSource(Task):
    """Read all of some periods of a source."""

    source: int
    periods: str
    """With spaces between. Those of a rolling board go together, so that each total is worked out once."""
    thawed: bool
    after: str = ""


class ScanParts(Task):
    """Read again every entry that a source has given a part for."""

    source: int
    after: str = ""


class ScanReopened(Task):
    """Take in a source's period that has been open again, while it stayed final here."""

    source: int
    period: str
    after: str = ""


class ScanTotals(Task, tag="ScanTallies"):
    """Send every entry again."""

    after: str = ""


_decode = msgpack.Decoder(
    Review | Changes | PutOff | ScanSource | ScanParts | ScanReopened | ScanTotals
).decode


class Queued(NamedTuple):
    since: int
    id: int
    task: Task


class BoardWithWork(NamedTuple):
    """A board that has work."""

    id: int
    name: str


class Ousted(Exception):
    """Another recorder has claimed the board."""


def add(db: Transaction, board: int, tasks: Iterable[Task], since: int | None = None) -> list[Queued]:
    since, first = since or time.time_ns() // 1000, secrets.randbits(62)
    queued = [Queued(since, number, task) for number, task in enumerate(tasks, first)]
    db.put(_WORK, [(board, task.lane, since, number, msgpack.encode(task)) for _, number, task in queued])
    return queued


def oldest(db: Transaction, board: int, lane: int, limit: int, skip: int = 0) -> list[Queued]:
    sql = """SELECT since, id, task FROM derived_work WHERE board = ? AND lane = ?
        ORDER BY since, id LIMIT ? OFFSET ?"""
    rows = db.rows(sql, board, lane, limit, skip)
    return [Queued(since, number, _decode(task)) for since, number, task in rows]


def send_all_again(db: Transaction, board: int, since: int) -> None:
    """Unless a scan that has yet to begin will do that."""
    if not any(each.task == ScanTotals() and each.since <= since for each in oldest(db, board, SCANS, STEP)):
        add(db, board, [ScanTotals()], since)


def review_at(db: Transaction, board: int, at: int) -> None:
    db.run("UPDATE derived_boards SET review_at = ? WHERE board = ?", at, board)


def overdue(db: Transaction, homes: range, now: int) -> list[int]:
    """The boards whose time for a review has come."""
    sql = "SELECT board FROM derived_boards WHERE review_at <= ? AND home >= ? AND home < ?"
    return [board for (board,) in db.rows(sql, now, homes.start, homes.stop)]


def ask_for_overdue_reviews(db: Transaction, boards: Iterable[int], now: int) -> None:
    sql = "UPDATE derived_boards SET review_at = ? WHERE board = ? AND review_at <= ?"
    for board in sorted(boards):
        if db.run(sql, NEVER, board, now):
            add(db, board, [Review()])


def rescale(db: Transaction, board: int, rescaled: Callable[[bytes], bytes]) -> None:
    """For the amended and restated totals that are yet to be sent, when the board has got more decimals."""
    for since, number, task in oldest(db, board, CHANGES, STEP):
        if isinstance(task, Changes) and (task.revisings or task.restated):
            for restate in task.restated:
                for results in restate.replaces, restate.results:
                    results[:] = map(rescaled, results)
            for _, totals in task.revisings:
                totals[:] = [total._replace(result=rescaled(total.result)) for total in totals]
            db.put(_WORK, [(board, task.lane, since, number, msgpack.encode(task))])


def has_amendments(db: Transaction, boards: Iterable[int]) -> bool:
    """Whether any of these boards has one to pass on, as far as its next steps show."""
    tasks = (queued.task for board in boards for queued in oldest(db, board, CHANGES, STEP))
    return any(isinstance(task, Changes) and (task.amendments or task.revisings) for task in tasks)


def finish(db: Transaction, board: int, done: Iterable[Queued]) -> None:
    sql = "DELETE FROM derived_work WHERE board = ? AND lane = ? AND since = ? AND id = ?"
    db.run_each(sql, [(board, task.lane, since, number) for since, number, task in done])


def span(db: Transaction, board: int) -> range:
    """From the `since` of the board's oldest work to that of its newest."""
    first, last = db.rows("SELECT min(since), max(since) FROM derived_work WHERE board = ?", board)[0]
    return range(first, last + 1) if first else range(0)


def waiting(db: Transaction, homes: range) -> list[BoardWithWork]:
    sql = """SELECT board, name FROM derived_boards
        WHERE board IN (SELECT board FROM derived_work) AND home >= ? AND home < ?"""
    return [BoardWithWork(*row) for row in db.rows(sql, homes.start, homes.stop)]


def has_boards(db: Transaction, homes: range) -> bool:
    sql = "SELECT 1 FROM derived_boards WHERE home >= ? AND home < ? LIMIT 1"
    return bool(db.value(sql, homes.start, homes.stop))


def hold(db: Transaction, board: int, claim: int) -> None:
    """Keeps other recorders from the board's rows until the transaction ends, and earlier claims for good."""
    if not db.run("UPDATE derived_boards SET claim = ? WHERE board = ? AND claim <= ?", claim, board, claim):
        raise Ousted
