"""Which boards are made from which, and which sources each derived board is following."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from live.derived import recipes, rolling, source_rules
from live.derived.arithmetic import Formula
from live.derived.recipes import Recipe
from live.derived.source_rules import MOST_LEVELS, MOST_SOURCES
from live.ranking import patterns
from live.ranking.board import Board, decode_board
from live.record import boards
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import delete_rows, look_up

_LINKS = Bulk("derived_links", "board, source", "name, frozen_since, ranked_by, periods, has_left")
_ROWS_AT_ONCE = 5000
_LARGE_TABLES = {
    "derived_parts": "source, player",
    "derived_places": "source, player",
    "derived_shown": "source, player",
    "derived_tallies": "entrant",
    "derived_fields": "period, grp",
}


class Relations:
    """The boards in the record, as they would be related if `board` stood as given."""

    def __init__(self, db: Transaction, board: Board) -> None:
        self._db = db
        self._board = board
        self._chains: dict[tuple[str, bool, int], list[Board]] = {}

    def matching(self, derived: Board) -> list[Board]:
        """All that its `from.boards` name, oldest first. A few more than are allowed are enough to tell."""
        listed = set(derived.rules.from_.boards if derived.rules.from_ else ())
        prefixes = set(filter(patterns.is_prefix, listed))
        rows = look_up(self._db, "boards", "name", "document, deleted", zip(listed - prefixes))
        documents = {document for document, deleted in rows if not deleted}
        sql = f"""SELECT document FROM boards WHERE name BETWEEN ? AND ? AND deleted = 0
            AND {boards.NO_ROSTER} ORDER BY name LIMIT ?"""
        for prefix in sorted(prefixes):
            if len(documents) <= 2 * MOST_SOURCES:
                documents.update(
                    row[0] for row in self._db.rows(sql, *patterns.span(prefix), 2 * MOST_SOURCES)
                )
        found = {board.name: board for board in map(decode_board, documents)}
        if patterns.reach(listed, self._board.name):
            found[self._board.name] = self._board
        return sorted(found.values(), key=lambda board: (board.created, board.name))

    def made_from(self, source: Board) -> list[Board]:
        """The boards whose `from.boards` name this one."""
        ids = look_up(self._db, "derived_patterns", "pattern", "board", zip(patterns.matching(source.name)))
        found = {board.name: board for board in boards.by_ids(self._db, (id for (id,) in ids)).values()}
        found[self._board.name] = self._board
        return [
            b for b in found.values() if b.rules.from_ and patterns.reach(b.rules.from_.boards, source.name)
        ]

    def chain(self, board: Board, upwards: bool, most: int = MOST_LEVELS + 1) -> list[Board]:
        """The longest run of derived boards below or above this one, up to `most` of them."""
        key = board.name, upwards, most
        if most and key not in self._chains:
            nearest = self.made_from(board) if upwards else self.matching(board)
            chains = ([b, *self.chain(b, upwards, most - 1)] for b in nearest if b.rules.from_)
            self._chains[key] = max(chains, key=len, default=[])
        return self._chains.get(key, [])


def overlapping(db: Transaction, prefix: str) -> list[Board]:
    """The derived boards whose `from.boards` could match a name that `prefix`, which ends in `*`, does."""
    wider = patterns.matching(prefix.removesuffix("*"))
    sql = f"""SELECT document FROM boards WHERE deleted = 0 AND id IN (SELECT board FROM derived_patterns
        WHERE pattern BETWEEN ? AND ? OR pattern IN ({", ".join("?" * len(wider))}))"""
    found = (decode_board(row[0]) for row in db.rows(sql, *patterns.span(prefix), *wider))
    return [board for board in found if board.rules.from_]


def of(db: Transaction, board: Board) -> list[Board]:
    """The board's sources, in order. Any that should have been refused, as after a race, is left out.

    Periods are matched by name, so one stays while another `timezone` is on its way to it.
    """
    assert board.rules.from_
    family = Relations(db, board)
    fitting = [
        source
        for source in family.matching(board)
        if not _misfit_apart_from(board, source, "timezone")
        and not (source.rules.from_ and len(family.chain(source, upwards=False)) + 2 > MOST_LEVELS)
    ]
    return source_rules.in_order(board.rules.from_, fitting[:MOST_SOURCES])


def is_being_carried(db: Transaction, board: Board) -> bool:
    """Whether a change that boards make together has yet to reach a source, or has reached only that."""
    return any(
        _misfit_apart_from(board, source)
        and not _misfit_apart_from(board, source, "order", "decimals", "timezone")
        for source in Relations(db, board).matching(board)
    )


def _misfit_apart_from(board: Board, source: Board, *fields: str) -> str | None:
    alike = {field: getattr(board.rules, field) for field in fields}
    return source_rules.misfit(board.rules, replace(source.rules, **alike))


class FollowedSource(NamedTuple):
    """A source as it is being followed."""

    name: str
    frozen_since: int
    ranked_by: str
    """The settings that decide what its entries are, and their places."""
    periods: tuple[str, ...]
    """Those that a board with `last` adds up, oldest first."""
    has_left: bool
    """A former source is followed only for the final periods that it has fed."""

    @classmethod
    def of(cls, source: Board, periods: tuple[str, ...] = (), has_left: bool = False) -> "FollowedSource":
        ranked_by = f"{source.layout.columns} {source.rules.keep} {source.rules.ties}"
        return cls(source.name, source.frozen_since, ranked_by, periods, has_left)

    def describes(self, source: Board) -> bool:
        return not source.reworking and self == self.of(source, self.periods, self.has_left)

    def takes(self, period: str) -> bool:
        return not self.has_left and (not self.periods or period in self.periods)


def links(db: Transaction, board: int) -> dict[int, FollowedSource]:
    """By the source's id."""
    sql = f"SELECT source, {_LINKS.others} FROM derived_links WHERE board = ? ORDER BY name"
    return {
        source: FollowedSource(name, frozen_since, ranked_by, tuple(periods.split()), bool(has_left))
        for source, name, frozen_since, ranked_by, periods, has_left in db.rows(sql, board)
    }


def current(followed: Mapping[int, FollowedSource]) -> dict[int, FollowedSource]:
    return {source: link for source, link in followed.items() if not link.has_left}


def former(db: Transaction, board: Board, sources: Sequence[Board]) -> list[Board]:
    """Those that have been its sources, but for any that it now feeds, since amendments would circle."""
    others = links(db, board.id).keys() - {source.id for source in sources}
    return [*boards.by_ids(db, others - {each.id for each in fed_by(db, [board])}).values()] if others else []


def fed_by(db: Transaction, sources: Sequence[Board]) -> list[Board]:
    """The boards that are made from these, directly or through others."""
    found, below = dict[int, Board](), sources
    for _ in range(MOST_LEVELS):
        above = {b.id: b for each in below for b in Relations(db, each).made_from(each)}
        found, below = found | above, [*above.values()]
    return [*found.values()]


def following(db: Transaction, sources: Sequence[Board]) -> list[Board]:
    """The same, with those that were once made from them."""
    linked = look_up(db, "derived_links", "source", "board", [(source.id,) for source in sources])
    found = boards.by_ids(db, {board for (board,) in linked})
    return [*(found | {each.id: each for each in fed_by(db, sources)}).values()]


def formula_of(board: Board, followed: Mapping[int, FollowedSource]) -> Formula:
    followed = current(followed)
    ids = {link.name: source for source, link in followed.items()}
    names = {ids[source.board]: source.board for source in board.sources if source.board in ids}
    names |= {source: link.name for source, link in followed.items()}
    return Formula(board, names, rolling.in_order({source: followed[source].periods for source in names}))


def derived_levels(db: Transaction, board: int) -> list[set[int]]:
    """The derived boards that feed this one, the furthest first. One may be in several levels."""
    levels = [{board}]
    while levels[-1] and len(levels) <= MOST_LEVELS:
        sources = look_up(db, "derived_links", "board", "source", zip(levels[-1]))
        levels.append({source for (source,) in look_up(db, "derived_boards", "board", "board", sources)})
    return [level for level in reversed(levels[1:]) if level]


def recipe(db: Transaction, board: int) -> Recipe | None:
    """What the board's rows were last made by."""
    return recipes.decode(db.value("SELECT formula FROM derived_boards WHERE board = ?", board))


def wait_for_tabulators(db: Transaction) -> None:
    """Call first in a transaction. It then sees every earlier batch, and every later batch sees it.

    A batch locks its partitions' rows in this same order.
    """
    numbers = db.rows("SELECT number FROM partitions ORDER BY number")
    db.run_each("UPDATE partitions SET serial = serial WHERE number = ?", numbers)


def follow(
    db: Transaction, board: int, made_by: Recipe, new: Mapping[int, FollowedSource], left: Sequence[int]
) -> None:
    db.run("UPDATE derived_boards SET formula = ? WHERE board = ?", recipes.encode(made_by), board)
    delete_rows(db, _LINKS, [(board, source) for source in left])
    rows = [
        (
            board,
            source,
            link.name,
            link.frozen_since,
            link.ranked_by,
            " ".join(link.periods),
            int(link.has_left),
        )
        for source, link in new.items()
    ]
    db.put(_LINKS, rows)


def drop_some(db: Transaction, board: int) -> bool:
    """Drops rows of a board that is deleted or no longer derived, its work last. True if there are more."""
    if (current := boards.by_id(db, board)) and current.rules.from_:
        return False
    wait_for_tabulators(db)
    for table in "derived_links", "derived_patterns":
        db.run(f"DELETE FROM {table} WHERE board = ?", board)
    for table, key in _LARGE_TABLES.items():
        sql = f"SELECT {key} FROM {table} WHERE board = ? ORDER BY {key} LIMIT 1 OFFSET {_ROWS_AT_ONCE}"
        last = next(iter(db.rows(sql, board)), ())
        up_to = f"AND ({key}) <= ({', '.join('?' * len(last))})" if last else ""
        if db.run(f"DELETE FROM {table} WHERE board = ? {up_to}", board, *last):
            return True
    for table in "derived_pasts", "derived_work", "derived_boards":
        db.run(f"DELETE FROM {table} WHERE board = ?", board)
    return False
