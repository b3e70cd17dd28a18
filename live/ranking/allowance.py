"""`max_attempts`, which counts within each period of a board's first window.

What a player has used is one text of pairs, each a time and a count. A period's count is that of the pairs
whose times lie in it. `live/store/lua/allowance.lua` writes it.
"""

from live.ranking.board import Board
from live.ranking.commands import Span


def span(board: Board, at: int) -> Span | None:
    """Of the period that a score made `at` counts against. None if the board has no such limit."""
    if not board.rules.max_attempts:
        return None
    period = board.calendar.latest(board.rules.windows[0], at)
    return Span(max(period.start, 0), period.end)


def used(board: Board, stored: str | None, now: int) -> int:
    """In the running period."""
    period, numbers = board.calendar.latest(board.rules.windows[0], now), [*map(int, (stored or "").split())]
    return sum(count for time, count in zip(numbers[::2], numbers[1::2]) if period.start <= time < period.end)
