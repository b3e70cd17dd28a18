"""What a host's correction does to each of a player's rankings. Results are as `rungs.py` describes."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from live.errors import Refusal
from live.ranking.addresses import Address
from live.ranking.board import Board
from live.ranking.rungs import Layout
from live.wire import MAX_UNITS

Results = Mapping[Address, bytes]


class Past(NamedTuple):
    """One change in a player's trail."""

    address: Address
    recorded_at: int
    result: bytes
    """Its columns and time only. Empty for a removal."""
    before: bytes | None
    """None where the trail was written by a version that did not keep it."""


def corrected(board: Board, results: Results, address: Address, new: bytes) -> dict[Address, bytes]:
    """The results that stand once `new` replaces the one at `address`."""
    old = results.get(address, b"")
    alike = [
        other for other, result in results.items() if old and result.startswith(old[: board.layout.head])
    ]
    return _with_enclosing(board, results, address, dict.fromkeys([address, *alike], new))


def withdrawn(
    board: Board, results: Results, address: Address, trail: Iterable[Past], whole_trail: bool
) -> dict[Address, bytes]:
    """The results that stand once the one at `address` is taken back. `trail` is oldest first."""
    layout = board.layout
    earlier: dict[Address, bytes | None] = {}
    last: dict[Address, bytes] = {}
    for past in trail:
        # A later row with the same result only brought it back, as an unban does.
        if past.address in results and past.result == results[past.address][: layout.head]:
            inferred = last.get(past.address, b"" if whole_trail else None)
            earlier.setdefault(past.address, inferred if past.before is None else past.before)
        last[past.address] = past.result

    def made_by(other: Address) -> object:
        """What one submission leaves alike in all its rankings: its result, or a sum's time and amount."""
        result, before = results[other], earlier.get(other)
        if board.rules.keep != "sum":
            return result[: layout.head]
        return layout.time(result), None if before is None else _amounts(layout, before, result)

    holders = [other for other in results if made_by(other) == made_by(address)]
    changes = {other: result for other in holders if (result := earlier.get(other)) is not None}
    if len(changes) < len(holders):
        raise Refusal("conflict", "The history does not hold the result before this one: set a score instead")
    return _with_enclosing(board, results, address, changes)


def _amounts(layout: Layout, old: bytes, new: bytes) -> list[int]:
    """What each column gains from one result to the other. No result counts as zeros."""
    before, after = (layout.values(result) if result else [0] * len(layout.columns) for result in (old, new))
    return [a - b for a, b in zip(after, before)]


def _with_enclosing(
    board: Board, results: Results, address: Address, changes: dict[Address, bytes]
) -> dict[Address, bytes]:
    """On a `sum` board, the totals that include the changed one move by as much as it does."""
    if board.rules.keep != "sum":
        return changes
    layout, old, new = board.layout, results.get(address, b""), changes[address]
    amounts, at = _amounts(layout, old, new), layout.time(old or new)
    for other in _enclosing(board, address, at):
        total = results.get(other)
        if other in changes or not board.can_change(other) or (old and not total):
            continue
        values = [own + amount for own, amount in zip(_amounts(layout, b"", total or b""), amounts)]
        if any(abs(value) > MAX_UNITS for value in values):
            raise Refusal(
                "score_overflow", "A total that includes this score would pass the largest exact one"
            )
        changes[other] = layout.build(values, layout.time(total), layout.meta(total)) if total else new
    return changes


def _enclosing(board: Board, address: Address, at: int) -> list[Address]:
    own = board.calendar.named(address.period)
    at = min(max(at, own.start), own.end - 1)
    periods = [board.calendar.at(window, at) for window in board.rules.windows]
    return [
        Address(period.name, group)
        for period in periods
        if period.start <= at and period.end - period.start >= own.end - own.start
        for group in {"", address.group}
    ]
