"""What each final period of a derived board was worked out from, so that an amendment can be too."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct, json
from msgspec.structs import replace

from live.derived import recipes, rolling, source_rules
from live.derived.arithmetic import Formula
from live.derived.recipes import Recipe
from live.derived.tables import link_rows
from live.ranking.board import Board
from live.record import boards
from live.record.sql.database import Transaction
from live.wire import Window


class _Past(Struct):
    """How the board was made until something changed."""

    sealed: dict[Window, int]
    """The periods that end by these times were final then."""
    recipe: str
    sources: dict[int, str]


class Making(NamedTuple):
    formula: Formula
    followed: set[int]
    """The sources that have fed the period and have been sources ever since. None, on a board that rolled."""


_decode = json.Decoder(_Past).decode


def _pasts(db: Transaction, board: int) -> list[_Past]:
    return [
        _decode(row[0])
        for row in db.rows("SELECT past FROM derived_pasts WHERE board = ? ORDER BY number", board)
    ]


def _present(db: Transaction, board: Board) -> _Past:
    sources = {source: link.name for source, link in link_rows.links(db, board.id).items()}
    return _Past(board.sealed, recipes.encode(link_rows.recipe(db, board.id)), sources)


def add(db: Transaction, board: Board) -> None:
    """Call before the formula or the sources change. Those that only join add nothing that is needed."""
    pasts, present = _pasts(db, board.id), _present(db, board)
    for number, past in enumerate(pasts):  # A period that has opened again is no longer a past one.
        if (
            sealed := {w: min(end, board.sealed.get(w, end)) for w, end in past.sealed.items()}
        ) != past.sealed:
            past.sealed = sealed
            sql = "UPDATE derived_pasts SET past = ? WHERE board = ? AND number = ?"
            db.run(sql, json.encode(past), board.id, number)
    if not pasts or pasts[-1].sealed != present.sealed or pasts[-1].sources.keys() - present.sources.keys():
        db.run("INSERT INTO derived_pasts VALUES (?, ?, ?)", board.id, len(pasts), json.encode(present))


def making_of(db: Transaction, board: Board, name: str) -> Making | None:
    """None if the period was final before the board came to follow it as it does now."""
    period, rule = board.calendar.named(name), board.rules.from_
    pasts = [*_pasts(db, board.id), _present(db, board)]
    since = [past for past in pasts if period.end <= past.sealed.get(period.window, 0)]
    if not (rule and since and (recipe := recipes.decode(since[0].recipe))):
        return None
    if recipe.kind != Recipe.of(board).kind:
        return None
    # A board's first past has no recipe, and says where it began to follow. One from version 0.2 lacks that.
    may_predate_board = pasts[0].recipe and period.end <= board.created
    if may_predate_board and not db.value(
        "SELECT 1 FROM periods WHERE board = ? AND period = ?", board.id, name
    ):
        return None
    as_it_was = replace(board, rules=replace(board.rules, from_=recipe.as_rule(rule)))
    names, followed = _in_order(as_it_was, since[0].sources), set(since[0].sources)
    followed.intersection_update(*(past.sources for past in since))
    sources = boards.by_ids(db, names) if recipe.last else {}
    days = {each: rolling.periods(as_it_was, sources[each], period.end) for each in names if each in sources}
    formula = Formula(as_it_was, names, rolling.in_order(days), recipe.layout.decimals)
    return Making(formula, set() if recipe.last else followed) if period.window in recipe.windows else None


def _in_order(board: Board, sources: Mapping[int, str]) -> dict[int, str]:
    assert board.rules.from_
    place = source_rules.placing(board.rules.from_)
    return dict(sorted(sources.items(), key=lambda source: place(source[1])))
