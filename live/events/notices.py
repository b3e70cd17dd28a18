"""What the feed's events say: their types, the players they name, and which periods have become final."""

import random
import time
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from live.ranking import stand_ins
from live.ranking.board import Board
from live.ranking.periods import Period, window_of
from live.wire import Window

EventType = Literal[
    "period.final",
    "period.revised",
    "score.held",
    "board.frozen",
    "board.thawed",
    "leader.changed",
    "player.overtaken",
]
WITH_PODIUM = ("period.final", "period.revised")
Data = dict[str, Any]


class Mention(NamedTuple):
    """A part of an event's data that is about one player, and its fields for their id and their name."""

    part: Data
    id_field: str = "player"
    name_field: str = "name"

    @property
    def player(self) -> str:
        return str(self.part[self.id_field])


def new_id() -> str:
    """It begins with the time, so that new ones lie together in the record's indexes."""
    return f"evt_{time.time_ns() // 10**6:011x}{random.getrandbits(52):013x}"


def revision(period: str, cause: str, player: str = "") -> Data:
    return {"window": window_of(period), "period": period, "cause": cause} | (
        {"player": player} if player else {}
    )


def mentions(data: Data) -> list[Mention]:
    parts = data, data.get("entry"), data.get("previous"), *data.get("top", ())
    found = [Mention(part) for part in parts if part and "player" in part]
    return [*found, Mention(data, "by", "by_name")] if "by" in data else found


def anonymise(data: Data, player: str, ranks_groups: bool) -> None:
    """The player's place and score stay, as they do in a final period.

    Where the entries are groups, only the cause of a revision can be a player.
    """
    for mention in mentions(data):
        if mention.player == player and (not ranks_groups or "cause" in mention.part):
            mention.part[mention.id_field] = stand_ins.new()
            for field in mention.name_field, "meta", "groups":
                mention.part.pop(field, None)


def sealed_since(board: Board, window: Window, mark: int) -> Iterator[Period]:
    """The final periods that end after `mark`, newest first."""
    end = board.sealed[window]
    while mark < (period := board.calendar.at(window, max(end - 1, 0))).end <= end:
        yield period
        end = period.start
