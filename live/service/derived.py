"""What a board's settings and its steps through time owe to the boards that it is made from, or feeds."""

import asyncio
import time
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from live.auth.callers import Caller
from live.errors import Invalid, Refusal, quoted
from live.ranking import derived_rules
from live.ranking.board import Board, listed_sources
from live.ranking.derived_rules import MOST_LEVELS, MOST_SOURCES
from live.record import derived_sources, derived_work, documents
from live.record.database import Transaction
from live.service.backend import Backend
from live.wire import Rules, Season, Window

_PRIVATE = "a private board"


class _Relatives(NamedTuple):
    sources: list[Board]
    fed: list[Board]
    """The boards that are made from this one."""
    chain: list[Board]
    """The longest run of derived boards through this one, from the top down."""


def _relatives(db: Transaction, board: Board) -> _Relatives:
    related, chain = derived_sources.Relations(db, board), []
    if board.rules.from_:
        chain = [*reversed(related.chain(board, upwards=True)), board, *related.chain(board, upwards=False)]
    return _Relatives(related.matching(board), related.made_from(board), chain)


async def fitted(backend: Backend, caller: Caller, old: Board | None, board: Board, afresh: bool) -> Board:
    """The board with its sources listed, if it fits them and the boards that it feeds.

    `afresh` means that its periods start anew.
    """
    rule, now = board.rules.from_, backend.clock.now()
    if rule and (not old or old.rules.from_ != rule):
        for pattern in rule.boards:
            if not caller.covers(pattern):
                raise Refusal("forbidden", f"from.boards has {quoted(pattern)}: the token does not reach it")
    sources, fed, chain = await backend.record.read(_relatives, board)
    _check_chain(caller, board, chain)
    if len(sources) > MOST_SOURCES and (not old or old.rules.from_ != rule):
        raise Invalid(f"from.boards matches more than {MOST_SOURCES:,} boards: expected at most that many")
    if afresh:
        board = _reaching_back(_in_season_with(board, [*sources, *fed], now), sources)
    had = {source.board for source in old.sources} if old and not afresh else set()
    for source in sources:
        why = derived_rules.misfit(board.rules, source.rules)
        if source.name not in had:
            why = why or derived_rules.season_misfit(board, source, now)
        if why:
            raise Invalid(f"{quoted(source.name)} cannot be a source of {quoted(board.name)}: {why}")
    for other in fed:
        why = derived_rules.misfit(other.rules, board.rules)
        if afresh:
            why = why or derived_rules.season_misfit(other, board, now)
        if not old and len(other.sources) >= MOST_SOURCES:
            why = f"that has {MOST_SOURCES:,} sources already"
        if why:
            name = quoted(other.name) if _may_know(caller, other) else _PRIVATE
            raise Invalid(f"{quoted(board.name)} would be a source of {name}, and cannot be: {why}")
    if rule:
        families = await backend.record.read(documents.families)
        for family in derived_rules.families_feeding(rule, families, {source.name for source in sources}):
            _check_family(caller, family, families[family], board)
    current = board.rules.current
    if current and current != (old and old.rules.current) and current not in {s.name for s in sources}:
        raise Invalid(f"current is {quoted(current)}: there is no such board yet")
    listed = derived_rules.in_order(rule, sources[:MOST_SOURCES]) if rule else []
    return replace(board, sources=listed_sources(listed))


async def check_family(backend: Backend, caller: Caller, family: str, rules: Rules) -> None:
    """Raises unless the boards that a family would make fit the boards that they would feed."""
    families = {*await backend.record.read(documents.families), family}
    for board in await backend.record.read(derived_sources.overlapping, family):
        assert board.rules.from_
        existing = {source.board for source in board.sources}
        if family in derived_rules.families_feeding(board.rules.from_, families, existing):
            _check_family(caller, family, rules, board)


def _check_family(caller: Caller, family: str, rules: Rules, board: Board) -> None:
    if why := derived_rules.misfit(board.rules, rules):
        name = quoted(board.name) if _may_know(caller, board) else _PRIVATE
        raise Invalid(f"The family {quoted(family)} cannot make sources of {name}: {why}")


def _may_know(caller: Caller, board: Board) -> bool:
    return board.rules.public or caller.covers(board.name)


def _check_chain(caller: Caller, board: Board, chain: Sequence[Board]) -> None:
    names = [each.name if _may_know(caller, each) else _PRIVATE for each in chain]
    if names.count(board.name) > 1:
        start = names.index(board.name)
        cycle = names[start : names.index(board.name, start + 1) + 1]
        raise Invalid(f"from.boards would make a cycle: {' from '.join(cycle)}")
    if len(names) > MOST_LEVELS:
        raise Invalid(f"from.boards would make {' from '.join(names)}: expected at most {MOST_LEVELS} deep")


def _in_season_with(board: Board, relatives: Sequence[Board], now: int) -> Board:
    """A new board numbers its seasons as its relatives do. A derived one may leave `season` to them."""
    season = board.rules.season
    for other in relatives if "season" in board.rules.windows else ():
        left_open = board.rules.from_ and season == Season()
        if "season" in other.rules.windows and (left_open or season == other.rules.season):
            board = replace(board, eras=other.eras, rules=replace(board.rules, season=other.rules.season))
            marks = board.advanced(dict.fromkeys(board.rules.windows, 0), now - board.grace)
            return replace(board, sealed=marks, archived=marks)
    return board


def _reaching_back(board: Board, sources: Sequence[Board]) -> Board:
    """A new derived board takes in every period that a source has not archived."""
    marks = {
        window: min([mark, *(source.archived.get(window, mark) for source in sources)])
        for window, mark in board.sealed.items()
    }
    return replace(board, sealed=marks, archived=marks)


async def fed_by(backend: Backend, sources: Sequence[Board]) -> list[Board]:
    """The boards that are made from these, directly or through others."""

    def read(db: Transaction) -> list[Board]:
        found, below = dict[int, Board](), sources
        for _ in range(MOST_LEVELS):
            above = {b.id: b for each in below for b in derived_sources.Relations(db, each).made_from(each)}
            found, below = found | above, [*above.values()]
        return [*found.values()]

    return await backend.record.read(read)


async def catches_up(backend: Backend, board: Board, patience: float) -> bool:
    """Waits until a derived board shows all that its sources have acknowledged. False if it is too slow."""
    deadline = time.monotonic() + patience
    below = [source for source in await backend.record.read(derived_sources.of, board) if source.rules.from_]
    for source in below:
        if not await catches_up(backend, source, deadline - time.monotonic()):
            return False
    await backend.tables.wait_for_all()
    known = await backend.record.read(derived_work.span, board.id)
    while (
        known and (left := await backend.record.read(derived_work.span, board.id)) and left.start < known.stop
    ):
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(0.02)
    return True


async def sealable(backend: Backend, board: Board, due: dict[Window, int]) -> dict[Window, int]:
    """Of the periods up to `due`, those that are final on every source and have been followed to the end."""
    sources, sealed = await backend.record.read(derived_sources.of, board), dict(board.sealed)
    for window, until in due.items():
        while (period := board.calendar.at(window, sealed[window])).end <= until and all(
            source.is_final(source.calendar.named(period.name)) for source in sources
        ):
            sealed[window] = period.end
    return sealed if sealed == board.sealed or await catches_up(backend, board, patience=1) else board.sealed
