"""Which periods of its sources a derived board takes in. With `from.last`, that moves on as they end."""

from collections.abc import Iterable, Mapping, Sequence

from live.derived.arithmetic import Round
from live.ranking.board import Board
from live.ranking.times import NEVER


def periods(board: Board, source: Board, now: int) -> tuple[str, ...]:
    """Oldest first, or none if the board does not roll. They stay as they are once either board closes."""
    assert board.rules.from_
    window, at, names = source.rules.windows[0], min(now, board.closes - 1), dict[str, None]()
    for _ in range(board.rules.from_.last or 0):
        period = source.calendar.latest(window, at)
        names[period.name] = None
        if period.start <= 0:
            break
        at = period.start - 1
    return tuple(reversed(names))


def in_order(by_source: Mapping[int, Sequence[str]]) -> list[Round]:
    """Oldest first, and those of one day in the order of their sources."""
    rounds = (Round(source, period) for source, own in by_source.items() for period in own)
    return sorted(rounds, key=lambda round: (len(round.period), round.period))


def next_turn(board: Board, sources: Iterable[Board], now: int) -> int:
    """When those periods next change by themselves."""
    if not board.rolls:
        return NEVER
    ends = (source.calendar.at(source.rules.windows[0], now).end for source in sources)
    return min((end for end in ends if end < board.closes), default=NEVER)


def feeds_an_open_period(board: Board, period: str) -> bool:
    """Whether a source's period of this name does, or with `last` may have done."""
    if board.rolls:
        return period != "all" and board.is_open("all")
    return board.is_open(period)


def may_never_begin(board: Board, period: str) -> bool:
    """Whether a period that `feeds_an_open_period` has no start before the board closes.

    A season that a host has begun on only some of the sources has no start here yet.
    """
    if board.closes == NEVER or board.rolls:
        return False
    return board.closes <= board.calendar.named(period).start
