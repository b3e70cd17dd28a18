"""What derived boards are worked out from."""

from live.record.migrations import dialects

revision = "4"
down_revision = "3"

_TABLES = """
-- `claim` is that of the recorder which may update the board. `formula` is what its rows were last made by.
CREATE TABLE derived_boards (
    board {int}, name {text}, home {int}, claim {int} DEFAULT 0, formula {text} DEFAULT '',
    PRIMARY KEY (board)
);

-- The names and prefixes in each board's `from.boards`.
CREATE TABLE derived_patterns (pattern {text}, board {int}, PRIMARY KEY (pattern, board)) {keyed};
CREATE INDEX derived_patterns_by_board ON derived_patterns (board);

-- The sources that are being followed. One that is frozen is read from its public copy.
CREATE TABLE derived_links (
    board {int}, source {int}, name {text}, frozen_since {int}, PRIMARY KEY (board, source)
) {keyed};
CREATE INDEX derived_links_by_source ON derived_links (source);

-- What is still to be done. Work that follows from other work has the same `since`.
CREATE TABLE derived_work (
    board {int}, lane {int}, since {int}, id {int}, task {bytes}, PRIMARY KEY (board, lane, since, id)
);

-- What each entry of a source gives. `entrant` is the group if there is one, and otherwise the player.
CREATE TABLE derived_parts (
    board {int}, source {int}, player {text}, period {text}, grp {text},
    entrant {text}, cost {int}, at {int}, place {int}, PRIMARY KEY (board, source, player, period, grp)
) {keyed};
CREATE INDEX derived_parts_best_first
    ON derived_parts (board, period, entrant, cost, at, source, player, place);

-- Where there are points, each source's ranking. All places past the 1,000th are 1001.
CREATE TABLE derived_places (
    board {int}, source {int}, player {text}, period {text}, rank_key {bytes}, place {int} DEFAULT 1001,
    PRIMARY KEY (board, source, player, period)
) {keyed};
CREATE INDEX derived_places_in_order ON derived_places (board, source, period, rank_key, place);
CREATE INDEX derived_places_placed ON derived_places (board, source, period, place) WHERE place < 1001;

CREATE TABLE derived_tallies (
    board {int}, entrant {text}, period {text}, tally {bytes}, PRIMARY KEY (board, entrant, period)
) {keyed}
"""


def upgrade() -> None:
    dialects.run(_TABLES)
