"""Follows changes to boards: sources that join, leave, freeze or thaw, and a new formula."""

from collections.abc import Iterator, Sequence

from msgspec import json

from live.derived.tables import link_rows, past_rows, shown_rows, work_queue
from live.derived.tables.link_rows import FollowedSource
from live.derived.tables.work_queue import REVIEWS, Queued, Review, ScanParts, ScanSource, ScanTallies, Task
from live.ranking import updates
from live.ranking.board import Board
from live.record import boards
from live.record.sql.database import Transaction
from live.service.current.revision import Revision
from live.wire import MAX_PARTS

_MOST_REVIEWS = 1000


async def review(revision: Revision) -> Revision:
    """Returns a revision of the board whose list of sources is up to date."""
    backend, board, record = revision.backend, revision.board, revision.backend.record
    if not (asked := await record.read(work_queue.oldest, board.id, REVIEWS, _MOST_REVIEWS)):
        return revision
    # A change that one of these tasks stands for may have come since the board was fetched.
    await revision.confirm()
    sources = await record.read(link_rows.of, board)
    current = _in_step(board, sources, backend.clock.now()).with_sources(sources)
    if current != board:
        revision = await revision.revise(current)
    links = await record.read(link_rows.links, board.id)
    formula = await record.read(link_rows.formula, board.id)
    if links == _links(sources) and formula == _formula(board, sources):
        await record.write(_finish, board, asked)
    else:
        await backend.tables.wait_for_all()  # For every shard of a frozen source's public copy.
        await record.write(_follow, board, sources, asked)
    return revision


def _in_step(board: Board, sources: Sequence[Board], now: int) -> Board:
    """The board with its season ended, if hosts have ended that on every source."""
    if sources and "season" in board.rules.windows:
        season = board.calendar.at("season", now)
        if season.start < now and all(source.calendar.named(season.name).end <= now for source in sources):
            return updates.with_season_ended(board, season, now)
    return board


def _links(sources: Sequence[Board]) -> dict[int, FollowedSource]:
    return {source.id: FollowedSource(source.name, source.frozen_since) for source in sources}


def _formula(board: Board, sources: Sequence[Board]) -> str:
    """Changes whenever all entries have to be worked out again."""
    rules, rule = board.rules, board.rules.from_
    assert rule
    settings = rule.points, rule.best, rule.by, rules.windows, board.layout.columns
    return json.encode((*settings, len(sources) <= MAX_PARTS)).decode()


def _follow(db: Transaction, board: Board, sources: Sequence[Board], asked: Sequence[Queued]) -> None:
    link_rows.wait_for_tabulators(db)
    work_queue.hold(db, board.id, board.claim)
    old, new, formula = link_rows.links(db, board.id), _links(sources), _formula(board, sources)
    afresh, left = formula != link_rows.formula(db, board.id), [*old.keys() - new.keys()]
    # The next review finds any source that was made while this one looked.
    tasks: list[Task] = [Review(), *map(ScanParts, left)]
    for source, link in new.items():
        before = old.get(source)
        thawed = bool(before and before.frozen_since and before != link)
        if afresh or thawed or not before:
            tasks += _scans(db, board, source, thawed)
    if afresh:
        tasks.append(ScanTallies())
    if afresh or old.keys() != new.keys():
        past_rows.add(db, board)
    link_rows.follow(db, board.id, formula, dict(new.items() - old.items()), left)
    work_queue.add(db, board.id, tasks, asked[0].since)
    _finish(db, board, asked)


def _finish(db: Transaction, board: Board, asked: Sequence[Queued]) -> None:
    shown_rows.drop_thawed(db, board)
    work_queue.finish(db, board.id, asked)


def _scans(db: Transaction, board: Board, source: int, thawed: bool) -> Iterator[Task]:
    yield ScanParts(source)
    for period in boards.periods(db, source):
        if board.is_open(period.name):
            yield ScanSource(source, period.name, thawed)
