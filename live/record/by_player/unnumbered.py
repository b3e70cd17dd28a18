"""The attempts behind rows of the trail that were written before version 0.3.

Such a row says what changed, but not why. Rows with the same score and time are taken for one attempt.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from live.ranking.addresses import Address
from live.ranking.attempts import Attempt, Kind, Transition
from live.ranking.board import Board
from live.ranking.ledger import HostAction, could_follow, gain, is_folded
from live.record.rankings.trail import Row


def attempts(
    board: Board, rows: Sequence[Row], logged: Iterable[Attempt | HostAction], are_all: bool
) -> list[Attempt]:
    """`logged` is what accounts for some rows already. `are_all` if no earlier ones have expired."""
    layout, found, alike = board.layout, [], dict[object, Attempt]()
    for row in _unlogged(board, rows, logged, are_all):
        old, new = row.before or b"", row.result
        then = board.during(row.address.period)
        kind: Kind = "score" if could_follow(then, old, new) else "result"
        gained = gain(layout, old if then.rules.keep == "sum" else b"", new)
        at, columns = layout.time(new), board.signed_for(row.address.period, gained)
        attempt = alike.get(key := (kind, at, *columns))
        if not attempt or row.address in attempt.rankings:
            attempt = alike[key] = Attempt(
                f"{row.recorded_at:x}", row.recorded_at, kind, at, columns, None, "", []
            )
            found.append(attempt)
        attempt.rankings.append(row.address)
        attempt.transitions = [*attempt.transitions, Transition(row.address, old, new)]
    return found


def _unlogged(
    board: Board, rows: Sequence[Row], logged: Iterable[Attempt | HostAction], are_all: bool
) -> Iterator[Row]:
    """Version 0.1 did not keep the result before, which is then that of the row before."""
    head, last = board.layout.head, dict[Address, bytes]()
    known = Counter(
        (address, old[:head], new[:head]) for each in logged for address, old, new in each.transitions
    )
    for row in rows:
        before = last.get(row.address, b"" if are_all else None) if row.before is None else row.before
        last[row.address] = row.result
        if before is not None and is_folded(row.address):
            known[key := (row.address, before[:head], row.result)] -= 1
            if known[key] < 0 and row.result:
                yield row._replace(before=before)
