"""Follows changes to boards: sources that join, leave, freeze or thaw, and a new formula."""

from collections.abc import Iterator, Sequence

from msgspec import json
from msgspec.structs import replace

from live.ranking import updates
from live.ranking.board import Board, listed_sources
from live.ranking.derived import MOST_SHOWN
from live.record import boards, derived_sources, derived_work
from live.record.database import Transaction
from live.record.derived_sources import Link
from live.record.derived_work import REVIEWS, Queued, Review, ScanParts, ScanSource, ScanTallies, Task
from live.service.backend import Backend
from live.service.catalog import CachedBoard

_MOST_REVIEWS = 1000


async def review(backend: Backend, known: CachedBoard) -> CachedBoard:
    """Returns the board, with its list of sources up to date."""
    record, board = backend.record, known.board
    if not (asked := await record.read(derived_work.oldest, board.id, REVIEWS, _MOST_REVIEWS)):
        return known
    # A change that one of these tasks stands for may have come since the board was fetched.
    await backend.reader.position(board, known.shards[0])
    sources = await record.read(derived_sources.of, board)
    current = replace(_in_step(board, sources, backend.clock.now()), sources=listed_sources(sources))
    if current != board:
        known = await backend.catalog.put(known, current)
    followed = (
        await record.read(derived_sources.links, board.id),
        await record.read(derived_sources.formula, board.id),
    )
    if followed == (_links(sources), _formula(board, sources)):
        await record.write(derived_work.finish, board.id, asked)
    else:
        await backend.tables.wait_for_all()  # For every shard of a frozen source's public copy.
        await record.write(_follow, board, sources, asked)
    return known


def _in_step(board: Board, sources: Sequence[Board], now: int) -> Board:
    """The board with its season ended, if hosts have ended that on every source."""
    if sources and "season" in board.rules.windows:
        season = board.calendar.at("season", now)
        if season.start < now and all(source.calendar.named(season.name).end <= now for source in sources):
            return updates.with_season_ended(board, season, now)
    return board


def _links(sources: Sequence[Board]) -> dict[int, Link]:
    return {source.id: Link(source.name, source.frozen_since) for source in sources}


def _formula(board: Board, sources: Sequence[Board]) -> str:
    """Changes whenever all entries have to be worked out again."""
    rules, rule = board.rules, board.rules.from_
    assert rule
    settings = rule.points, rule.best, rule.by, rules.windows, board.layout.columns
    return json.encode((*settings, len(sources) <= MOST_SHOWN)).decode()


def _follow(db: Transaction, board: Board, sources: Sequence[Board], asked: Sequence[Queued]) -> None:
    derived_sources.wait_for_tabulators(db)
    derived_work.hold(db, board.id, board.claim)
    old, new, formula = derived_sources.links(db, board.id), _links(sources), _formula(board, sources)
    afresh, left = formula != derived_sources.formula(db, board.id), [*old.keys() - new.keys()]
    # The next review finds any source that was made while this one looked.
    tasks: list[Task] = [Review(), *map(ScanParts, left)]
    for source, link in new.items():
        before = old.get(source)
        thawed = bool(before and before.frozen_since and before != link)
        if afresh or thawed or not before:
            tasks += _scans(db, board, source, thawed)
    if afresh:
        tasks.append(ScanTallies())
    derived_sources.follow(db, board.id, formula, dict(new.items() - old.items()), left)
    derived_work.add(db, board.id, tasks, asked[0].since)
    derived_work.finish(db, board.id, asked)


def _scans(db: Transaction, board: Board, source: int, thawed: bool) -> Iterator[Task]:
    yield ScanParts(source)
    for period in boards.periods(db, source):
        if board.is_open(period.name):
            yield ScanSource(source, period.name, thawed)
