"""Follows changes to boards: sources that join, leave, freeze or thaw, a new formula, and a new day."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from live.derived import rolling
from live.derived.arithmetic import Round
from live.derived.recipes import Recipe
from live.derived.tables import (
    field_rows,
    link_rows,
    part_rows,
    past_rows,
    place_rows,
    shown_rows,
    tally_rows,
    work_queue,
)
from live.derived.tables.link_rows import FollowedSource
from live.derived.tables.work_queue import (
    REVIEWS,
    Changes,
    Queued,
    Review,
    ScanParts,
    ScanSource,
    ScanTotals,
    Task,
)
from live.ranking import updates
from live.ranking.board import Board
from live.record import boards
from live.record.sql.database import Transaction
from live.service.current.revision import Revision

_MOST_REVIEWS = 1000


async def review(revision: Revision) -> Revision:
    """Returns a revision of the board whose list of sources is up to date."""
    backend, board, record = revision.backend, revision.board, revision.backend.record
    if not (asked := await record.read(work_queue.oldest, board.id, REVIEWS, _MOST_REVIEWS)):
        return revision
    # A change that one of these tasks stands for may have come since the board was fetched.
    await revision.confirm()
    sources, now = await record.read(link_rows.of, board), backend.clock.now()
    current = _in_step(board, sources, now).with_sources(sources)
    if current != board:
        revision = await revision.revise(current)
    links = {
        source.id: FollowedSource.of(source, rolling.periods(current, source, now)) for source in sources
    }
    for source in await record.read(link_rows.former, board, sources):
        links[source.id] = FollowedSource.of(source, has_left=True)
    followed = await record.read(link_rows.links, board.id), await record.read(link_rows.recipe, board.id)
    turns_at = rolling.next_turn(current, sources, now)
    if followed == (links, Recipe.of(current)):
        await record.write(_finish, current, asked, turns_at)
    else:
        await backend.tables.wait_for_all()  # For every shard of a frozen source's public copy.
        await record.write(_follow, current, links, asked, turns_at)
    return revision


def _in_step(board: Board, sources: Sequence[Board], now: int) -> Board:
    """The board with its season ended, if hosts have ended that on every source that has not closed."""
    if "season" not in board.rules.windows or now >= board.closes:
        return board
    season = board.calendar.at("season", now)
    going_on = [each for each in sources if each.calendar.named(season.name).end > min(now, each.closes - 1)]
    if season.start < now and len(going_on) < len(sources) and all(each.closes <= now for each in going_on):
        return updates.with_season_ended(board, season, now)
    return board


def _follow(
    db: Transaction, board: Board, new: Mapping[int, FollowedSource], asked: Sequence[Queued], turns_at: int
) -> None:
    link_rows.wait_for_tabulators(db)
    work_queue.hold(db, board.id, board.claim)
    old, recipe, made_by = link_rows.links(db, board.id), Recipe.of(board), link_rows.recipe(db, board.id)
    afresh, dropped = recipe != made_by, [*old.keys() - new.keys()]
    was, now = link_rows.current(old), link_rows.current(new)
    # The next review finds any source that was made while this one looked.
    tasks: list[Task] = [Review(), *map(ScanParts, {*dropped, *(was.keys() - now.keys())})]
    for source, link in new.items():
        before = old.get(source)
        # Version 0.2 did not note how a source ranks, as that could not change.
        ranks_anew = bool(before and before.ranked_by not in ("", link.ranked_by))
        if ranks_anew:
            _drop_final_places(db, board, source)
        if not link.has_left:
            tasks += _scans(db, board, source, was.get(source), link, afresh or ranks_anew)
    # Where the latest round decides ties, every entry holds how far back its own rounds lie.
    if afresh or (recipe.boards and _rounds(was) != _rounds(now)):
        tasks.append(ScanTotals())
    if made_by and made_by.closes != recipe.closes:
        tasks += _reopened(db, board, now)
    if not link_rows.formula_of(board, new).may_have_many_parts:  # Tallies are then not kept up.
        tally_rows.drop_all(db, board.id)
    if afresh:
        _adapt_rows(db, board, made_by, recipe)
    if afresh or _rounds(was) != _rounds(now):
        past_rows.add(db, board)
    link_rows.follow(db, board.id, recipe, dict(new.items() - old.items()), dropped)
    work_queue.add(db, board.id, tasks, asked[0].since)
    _finish(db, board, asked, turns_at)


def _rounds(links: Mapping[int, FollowedSource]) -> dict[int, Sequence[str]]:
    return {source: link.periods for source, link in links.items()}


def _drop_final_places(db: Transaction, board: Board, source: int) -> None:
    """Their keys no longer compare with the source's. An amendment reads them again."""
    for period in boards.periods(db, source):
        if not rolling.feeds_an_open_period(board, period.name):
            place_rows.drop_round(db, board.id, Round(source, period.name))


def _reopened(db: Transaction, board: Board, links: Mapping[int, FollowedSource]) -> Iterator[Task]:
    """A period that opens again loses what only a final one keeps: stand-ins, and sources that have left."""
    yield from map(ScanParts, part_rows.sources(db, board.id) - links.keys())
    for period in boards.open_periods(db, board):
        yield Changes(total_keys=part_rows.entries_of_stand_ins(db, board.id, period))


def _adapt_rows(db: Transaction, board: Board, old: Recipe | None, new: Recipe) -> None:
    tally_rows.drop_all(db, board.id)
    if old and (old.kind != new.kind or old.layout.decimals > new.layout.decimals):
        part_rows.drop_all(db, board.id)
    elif old and old.layout.decimals < new.layout.decimals:
        factor = 10 ** (new.layout.decimals - old.layout.decimals)
        part_rows.rescale(db, board.id, factor)
        shown_rows.rescale(db, board.id, factor)
        work_queue.rescale(db, board.id, partial(board.layout.rescaled, factor=factor))
    # Counts are kept up only with `missing` and in open periods, and a frozen board opens none again.
    are_current = old and old.missing is not None and old.kind == new.kind
    if new.missing is not None and not (
        old and are_current and (old.closes == new.closes or board.frozen_since)
    ):
        field_rows.count_afresh(db, board.id)


def _finish(db: Transaction, board: Board, asked: Sequence[Queued], turns_at: int) -> None:
    shown_rows.drop_thawed(db, board)
    work_queue.review_at(db, board.id, turns_at)
    work_queue.finish(db, board.id, asked)


def _scans(
    db: Transaction, board: Board, source: int, old: FollowedSource | None, new: FollowedSource, afresh: bool
) -> Iterator[Task]:
    thawed = bool(old and old.frozen_since and old.frozen_since != new.frozen_since)
    if afresh or thawed or not old:
        yield ScanParts(source)
        held = (period.name for period in boards.periods(db, source))
        names = [name for name in held if new.takes(name) and rolling.feeds_an_open_period(board, name)]
        for periods in [" ".join(names)] if names and new.periods else names:
            yield ScanSource(source, periods, thawed)
    else:
        for name in sorted({*old.periods} ^ {*new.periods}, reverse=True):
            yield ScanSource(source, name, False)
