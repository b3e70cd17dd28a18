"""Lasting groups, and the seats of leagues."""

from live.record.migrations import dialects

revision = "3"
down_revision = "2"

_CHANGES = """
-- The player's lasting groups, each followed by a NUL.
ALTER TABLE players ADD lasting {maybe_bytes};

-- A player's seat in the period that begins at `start`.
CREATE TABLE seats (board {int}, player {text}, start {int}, seat {text},
    PRIMARY KEY (board, player, start)) {keyed};

-- How many seats a shard has given out in a period and tier. `route` is an id that belongs to that shard.
CREATE TABLE seated (board {int}, route {text}, counter {text}, taken {int},
    PRIMARY KEY (board, route, counter)) {keyed}
"""


def upgrade() -> None:
    dialects.run(_CHANGES)
