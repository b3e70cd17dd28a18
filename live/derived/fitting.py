"""Checks that a board's settings fit the boards that it is made from, and those that it feeds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from live.auth.callers import Caller
from live.derived import source_rules
from live.derived.source_rules import MOST_LEVELS, MOST_SOURCES
from live.derived.tables import link_rows
from live.errors import Invalid, Refusal, quoted
from live.ranking import updates
from live.ranking.board import Board
from live.record import documents
from live.record.sql.database import Transaction
from live.service.backend import Backend
from live.wire import Rules, Season

_PRIVATE = "a private board"


class _Relatives(NamedTuple):
    sources: list[Board]
    fed: list[Board]
    """The boards that are made from this one."""
    chain: list[Board]
    """The longest run of derived boards through this one, from the top down."""


def _relatives(db: Transaction, board: Board) -> _Relatives:
    related, chain = link_rows.Relations(db, board), []
    if board.rules.from_:
        chain = [*reversed(related.chain(board, upwards=True)), board, *related.chain(board, upwards=False)]
    return _Relatives(related.matching(board), related.made_from(board), chain)


async def fitted(
    backend: Backend,
    caller: Caller,
    old: Board | None,
    board: Board,
    afresh: bool,
    together: Mapping[str, Rules],
) -> Board:
    """The board with its sources listed, if it fits them and the boards that it feeds.

    The boards and families in `together` are judged by the rules that they are about to get.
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
    if old and not afresh and updates.starts_anew(old.rules, board.rules):
        await _check_feeds_none_frozen(backend, caller, old, board)
    if afresh:
        board = _in_days_with(board, [*sources, *fed], now)
        board = _reaching_back(_in_season_with(board, [*sources, *fed], now), sources)
    had = {source.board for source in old.sources} if old and not afresh else set()
    could_carry = old and not together and _in_common(old.rules) != _in_common(board.rules)
    instead = "; to change both, send this to the derived board with carry=true" if could_carry else ""
    for source in sources:
        why = source_rules.misfit(board.rules, together.get(source.name, source.rules))
        if source.name not in had:
            why = why or source_rules.season_misfit(board, source, now)
        if why:
            raise Invalid(
                f"{quoted(source.name)} cannot be a source of {quoted(board.name)}: {why}{instead}",
                reason="misfit",
            )
    for other in fed:
        why = source_rules.misfit(together.get(other.name, other.rules), board.rules)
        if afresh:
            why = why or source_rules.season_misfit(other, board, now)
        if not old and len(other.sources) >= MOST_SOURCES:
            why = f"that has {MOST_SOURCES:,} sources already"
        if why:
            name = _as_named_to(caller, other)
            raise Invalid(
                f"{quoted(board.name)} would be a source of {name}, and cannot be: {why}{instead}",
                reason="misfit",
            )
    if rule:
        families = await backend.record.read(documents.families)
        for family in source_rules.families_feeding(rule, families, {source.name for source in sources}):
            _check_family(caller, family, together.get(family, families[family]), board)
    current = board.rules.current
    if current and current != (old and old.rules.current) and current not in {s.name for s in sources}:
        raise Invalid(f"current is {quoted(current)}: there is no such board yet")
    listed = source_rules.in_order(rule, sources[:MOST_SOURCES]) if rule else []
    return board.with_sources(listed)


async def _check_feeds_none_frozen(backend: Backend, caller: Caller, old: Board, new: Board) -> None:
    """A frozen board takes an entry off in public when its source does, and could not bring it back."""
    for other in await backend.recorded(link_rows.fed_by, [old]):
        if other.frozen_since:
            name = _as_named_to(caller, other)
            field = updates.scoring_field(old.rules, new.rules) or "from"
            raise updates.cannot_change(
                new.rules, field, "frozen", f"it feeds {name}, which is frozen; thaw that first"
            )


def _in_common(rules: Rules) -> object:
    return rules.order, rules.decimals, rules.timezone


async def check_family(backend: Backend, caller: Caller, family: str, rules: Rules) -> None:
    """Raises unless the boards that a family would make fit the boards that they would feed."""
    families = {*await backend.record.read(documents.families), family}
    for board in await backend.record.read(link_rows.overlapping, family):
        assert board.rules.from_
        existing = {source.board for source in board.sources}
        if family in source_rules.families_feeding(board.rules.from_, families, existing):
            _check_family(caller, family, rules, board)


def _check_family(caller: Caller, family: str, rules: Rules, board: Board) -> None:
    if why := source_rules.misfit(board.rules, rules):
        name = _as_named_to(caller, board)
        raise Invalid(f"The family {quoted(family)} cannot make sources of {name}: {why}")


def _may_know(caller: Caller, board: Board) -> bool:
    return board.rules.public or caller.covers(board.name)


def _as_named_to(caller: Caller, board: Board) -> str:
    return quoted(board.name) if _may_know(caller, board) else _PRIVATE


def _check_chain(caller: Caller, board: Board, chain: Sequence[Board]) -> None:
    names = [each.name if _may_know(caller, each) else _PRIVATE for each in chain]
    if names.count(board.name) > 1:
        start = names.index(board.name)
        cycle = names[start : names.index(board.name, start + 1) + 1]
        raise Invalid(f"from.boards would make a cycle: {' from '.join(cycle)}")
    if len(names) > MOST_LEVELS:
        raise Invalid(f"from.boards would make {' from '.join(names)}: expected at most {MOST_LEVELS} deep")


def _in_days_with(board: Board, relatives: Sequence[Board], now: int) -> Board:
    """A new board begins its days when its relatives do, also those from before their timezone changed."""
    for other in relatives:
        if other.past_zones and other.rules.timezone == board.rules.timezone:
            board = replace(board, past_zones=other.past_zones)
            marks = board.advanced(dict.fromkeys(board.rules.windows, 0), now - board.grace)
            return replace(board, sealed=marks, archived=marks)
    return board


def _in_season_with(board: Board, relatives: Sequence[Board], now: int) -> Board:
    """A new board numbers its seasons as its relatives do. A derived one may leave `season` to them."""
    season = board.rules.season
    running_first = sorted(relatives, key=lambda other: other.closes <= now)
    for other in running_first if "season" in board.rules.windows else ():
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
