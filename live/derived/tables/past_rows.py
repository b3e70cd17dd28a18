"""How a derived board was made before it changed, which still holds for a final period and a frozen copy."""

from msgspec import Struct, json
from msgspec.structs import replace

from live.derived import recipes, rolling, source_rules
from live.derived.arithmetic import Formula
from live.derived.recipes import Recipe
from live.derived.tables import link_rows
from live.ranking.board import Board
from live.record.sql.database import Transaction
from live.wire import Window


class _Past(Struct):
    """How the board was made until something changed."""

    sealed: dict[Window, int]
    """The periods that end by these times were final then."""
    frozen_since: int
    recipe: str
    names: dict[int, str]
    """Of its sources."""
    periods: dict[int, tuple[str, ...]]
    """With `last`, those of each source that it added up."""

    def formula(self, board: Board, recipe: Recipe) -> Formula:
        assert board.rules.from_
        rule = recipe.as_rule(board.rules.from_)
        place = source_rules.placing(rule)
        names = dict(sorted(self.names.items(), key=lambda source: place(source[1])))
        rounds = rolling.in_order({source: self.periods[source] for source in names})
        as_it_was = replace(board, rules=replace(board.rules, from_=rule))
        return Formula(as_it_was, names, rounds, recipe.layout.decimals)


_decode = json.Decoder(_Past).decode


def _pasts(db: Transaction, board: int) -> list[_Past]:
    rows = db.rows("SELECT past FROM derived_pasts WHERE board = ? ORDER BY number", board)
    return [_decode(past) for (past,) in rows]


def _present(db: Transaction, board: Board) -> _Past:
    links = link_rows.current(link_rows.links(db, board.id))
    return _Past(
        board.sealed,
        board.frozen_since,
        recipes.encode(link_rows.recipe(db, board.id)),
        {source: link.name for source, link in links.items()},
        {source: link.periods for source, link in links.items()},
    )


def add(db: Transaction, board: Board) -> None:
    """Call before the formula or the rounds change. The first change after a sealing or a freeze counts."""
    pasts, present = _pasts(db, board.id), _present(db, board)
    for number, past in enumerate(pasts):  # A period that has opened again is no longer a past one.
        sealed = {window: min(end, board.sealed.get(window, end)) for window, end in past.sealed.items()}
        if sealed != past.sealed:
            past.sealed = sealed
            sql = "UPDATE derived_pasts SET past = ? WHERE board = ? AND number = ?"
            db.run(sql, json.encode(past), board.id, number)
    if (
        not pasts
        or pasts[-1].sealed != present.sealed
        or board.frozen_since not in (0, pasts[-1].frozen_since)
    ):
        db.run("INSERT INTO derived_pasts VALUES (?, ?, ?)", board.id, len(pasts), json.encode(present))


def at_the_freeze(db: Transaction, board: Board) -> Formula | None:
    """None if nothing has changed since."""
    past = next((past for past in _pasts(db, board.id) if past.frozen_since == board.frozen_since), None)
    return past.formula(board, recipe) if past and (recipe := recipes.decode(past.recipe)) else None


def when_final(db: Transaction, board: Board, name: str) -> Formula | None:
    """None if the period was final before the board came to follow it as it does now."""
    period, pasts = board.calendar.named(name), [*_pasts(db, board.id), _present(db, board)]
    past = next((past for past in pasts if period.end <= past.sealed.get(period.window, 0)), None)
    if not (past and (recipe := recipes.decode(past.recipe))):
        return None
    if recipe.kind != Recipe.of(board).kind or period.window not in recipe.windows:
        return None
    # A board's first past has no recipe, and says where it began to follow. One from version 0.2 lacks that.
    may_predate_board = pasts[0].recipe and period.end <= board.created
    sql = "SELECT 1 FROM periods WHERE board = ? AND period = ?"
    return None if may_predate_board and not db.value(sql, board.id, name) else past.formula(board, recipe)
