"""Rules that change while a board holds scores."""

import time

from live.record.migrations import dialects

revision = "7"
down_revision = "6"

_CHANGES = """
-- Of `max_attempts`, in pairs of a time and a count. What was used so far counts in its player's last period.
ALTER TABLE players ADD used TEXT;
UPDATE players SET used = coalesce((
    SELECT max(e.at) FROM periods p CROSS JOIN entries e
    WHERE p.board = players.board AND e.board = p.board AND e.period = p.period AND e.player = players.player
), 0) || ' ' || attempts WHERE attempts > 0;
ALTER TABLE players DROP COLUMN attempts;

-- The tier that a host has set for a player's next seat.
ALTER TABLE players ADD placement TEXT;

-- Whether a period has had scores of which nothing is kept. Earlier versions did not note that.
ALTER TABLE periods ADD unkept {int} DEFAULT 0;
UPDATE periods SET unkept = 1;

-- How far a board's rows have been rewritten for the change of rules that began under a revision.
CREATE TABLE reworks (board {int}, begun {int}, stage {int}, reached {bytes}, PRIMARY KEY (board));

-- Whether the janitor's last look at a board failed, when more than time had made it due.
ALTER TABLE boards ADD still_woken {int} DEFAULT 0;

-- Boards that had closed by this time become final with no event.
ALTER TABLE identity ADD upgraded_at {int} DEFAULT 0;
UPDATE identity SET upgraded_at = {now} WHERE EXISTS (SELECT 1 FROM boards);
UPDATE boards SET due = 1 WHERE due > 1 AND replace(document, '"closes_at":"', '') <> document
"""


def upgrade() -> None:
    dialects.run(_CHANGES, now=time.time_ns() // 1000)
