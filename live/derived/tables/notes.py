"""Notes, along with the tables, what derived boards have to follow.

A batch of which nothing feeds a derived board costs one query.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from live.derived.tables import adjustment_rows, shown_rows, work_queue
from live.derived.tables.work_queue import (
    STEP,
    Amendment,
    Changes,
    Naming,
    PartKey,
    Review,
    ScanReopened,
    ScanTotals,
    StandIn,
    Task,
)
from live.ranking.addresses import Address
from live.ranking.board import Board, decode_board
from live.ranking.effects import (
    Amended,
    Banned,
    BoardChanged,
    BoardDeleted,
    Changed,
    Effect,
    Erased,
    Named,
    Noted,
    Origin,
    Pinned,
    Revealed,
    Revised,
)
from live.ranking.patterns import matching
from live.record import boards, documents
from live.record.sql.database import Bulk, Transaction
from live.record.sql.rows import look_up
from live.wire import ERASED

_BOARDS = Bulk("derived_boards", "board", "name, home")
_PATTERNS = Bulk("derived_patterns", "pattern, board", "")
_FOLLOWED = {Changed, Amended, Revised, Named, Pinned, Banned, Erased}


class DerivedNotes:
    def __init__(self, db: Transaction) -> None:
        self._db = db
        self._effects: defaultdict[int, list[tuple[Origin, Effect]]] = defaultdict(list)
        self._erased: list[tuple[int, str]] = []
        self._lines: defaultdict[int, list[Noted]] = defaultdict(list)
        self._changed_names: set[str] = set()
        self._changed_ids: set[int] = set()
        self._with_closing_moved: list[BoardChanged] = []

    def take(self, origin: Origin, effect: Effect, at: int) -> None:
        if type(effect) in _FOLLOWED:
            self._effects[origin.board].append((origin, effect))
            if type(effect) is Erased:
                self._erased.append((origin.board, effect.player))
        elif type(effect) is Noted:
            if adjustment_rows.is_about_one(effect.line):
                self._lines[origin.board].append(effect)
        elif type(effect) is Revealed:
            shown_rows.reveal(self._db, origin.board, effect.player)
        elif type(effect) is BoardChanged:
            board = decode_board(effect.document)
            self._changed_names.add(board.name)
            self._changed_ids.add(board.id)
            if board.closes_after and effect.replaced:
                self._with_closing_moved.append(effect)
            if effect.afresh:
                self._db.run("DELETE FROM derived_pasts WHERE board = ?", board.id)
            if board.rules.from_ and board.reworking:  # Its entries may be about to go.
                work_queue.add(self._db, board.id, [ScanTotals()])
            if rule := board.rules.from_:
                self._db.put(_BOARDS, [(board.id, board.name, effect.home)])
                self._db.run("DELETE FROM derived_patterns WHERE board = ?", board.id)
                self._db.put(_PATTERNS, [(pattern, board.id) for pattern in sorted(set(rule.boards))])
        elif type(effect) is BoardDeleted:
            self._changed_ids.add(effect.board)

    def write(self) -> bool:
        work: defaultdict[int, list[Task]] = defaultdict(list)
        for board in self._to_review():
            work[board].append(Review())
        while self._with_closing_moved:
            for board, scan in self._final_again(self._with_closing_moved.pop()):
                work[board].append(scan)
        changes: defaultdict[int, Changes] = defaultdict(Changes)
        links = look_up(
            self._db, "derived_links", "source", "source, board, periods, has_left", zip(self._effects)
        )
        for source, board, periods, has_left in links:
            for origin, effect in self._effects[source]:
                if not has_left or type(effect) in (Revised, Erased):
                    _note(changes[board], origin, effect, periods)
        for board, player in self._erased:
            if derived := self._derived(board):
                changes[board].erased_here.append(player)
                for stand_in in _stand_ins(self._db, [player]):
                    adjustment_rows.pass_to_stand_in(self._db, derived, stand_in)
        for board, lines in self._lines.items():
            if derived := self._derived(board):
                changes[board].amendments += [_as_amendment(derived, noted) for noted in lines]
        for board, own in changes.items():
            own.stand_ins = _stand_ins(self._db, {*own.erased_at_source, *own.erased_here})
            work[board] += _in_steps(own)
        for board, tasks in work.items():
            work_queue.add(self._db, board, tasks)
        for taken in self._effects, self._erased, self._lines, self._changed_names, self._changed_ids:
            taken.clear()
        return any(work.values())

    def _derived(self, board: int) -> Board | None:
        is_derived = self._db.value("SELECT 1 FROM derived_boards WHERE board = ?", board)
        found = boards.by_id(self._db, board) if is_derived else None
        return found if found and found.rules.from_ else None

    def _final_again(self, change: BoardChanged) -> Iterator[tuple[int, ScanReopened]]:
        """A derived board waits for its sources, so a period that is final there first has been reopened."""
        old, new = decode_board(change.replaced), decode_board(change.document)
        if old.sealed == new.sealed:
            return
        periods = [*filter(new.has_final, boards.open_periods(self._db, old))]
        for (board,) in look_up(self._db, "derived_links", "source", "board", [(new.id,)]):
            if derived := self._derived(board):
                yield from (
                    (board, ScanReopened(new.id, each)) for each in periods if derived.has_final(each)
                )

    def _to_review(self) -> set[int]:
        db, ids = self._db, [*zip(self._changed_ids)]
        if not (ids and db.value("SELECT 1 FROM derived_boards LIMIT 1")):
            return set()
        patterns = {pattern for name in self._changed_names for pattern in matching(name)}
        rows = look_up(db, "derived_patterns", "pattern", "board", zip(patterns))
        rows += look_up(db, "derived_links", "source", "board", ids)
        rows += look_up(db, "derived_boards", "board", "board", ids)
        return {board for (board,) in rows}


def _stand_ins(db: Transaction, players: Iterable[str]) -> list[StandIn]:
    """An erasure stays on record, with its stand-in, until the tables have all that it has done."""
    found = (StandIn(player, documents.one(db, "erasing", player) or "") for player in players)
    return [stand_in for stand_in in found if stand_in.id.startswith(ERASED)]


def _as_amendment(board: Board, noted: Noted) -> Amendment:
    period, about = adjustment_rows.read_detail(noted.line.detail).period, noted.player
    revised = Revised(period, [about], adjustment_rows.ADJUST, "" if board.ranks_groups else about)
    return Amendment(board.id, revised)


def _note(changes: Changes, origin: Origin, effect: Effect, periods: str) -> None:
    """A hidden score is noted too, since the freeze may be over before the derived board hears of it.

    `periods` are the names of those that the board adds up, if it has `last`.
    """
    source, frozen = origin.board, bool(origin.frozen_since)
    match effect:
        case Changed(ladder, players):
            period, _, public = Address.parse(ladder)
            if frozen or not public:
                changes.part_keys += [PartKey(source, player.decode(), period) for player in players]
        case Amended(player, period):  # Nothing else tells of a period that has left Redis.
            changes.part_keys.append(PartKey(source, player, period))
        case Revised():
            changes.amendments.append(Amendment(source, effect))
        case Named(public, players) if public == frozen:
            changes.names += [Naming(source, player.decode(), "renamed") for player in players]
        case Pinned(player, True):
            changes.names.append(Naming(source, player, "renamed"))
        case Banned(False, player):
            changes.part_keys += [PartKey(source, player, period) for period in periods.split()]
        case Erased(player):
            changes.erased_at_source.append(player)


def _in_steps(changes: Changes) -> Iterator[Changes]:
    changes, erasures = changes.split_off_erasures()
    part_keys, names = [*dict.fromkeys(changes.part_keys)], changes.names
    for start in range(0, max(len(part_keys), len(names)), STEP):
        yield Changes(part_keys=part_keys[start : start + STEP], names=names[start : start + STEP])
    for amendment in changes.amendments:
        yield Changes(amendments=[amendment])
    if erasures:
        yield erasures
