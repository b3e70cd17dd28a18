"""Attempts, families, replays, frozen derived boards, Kafka's topics, reveals, chores and erasure."""

from alembic import op
from msgspec import json
from sqlalchemy import Connection, text

from live.record.migrations import dialects

revision = "6"
down_revision = "5"

_LARGEST_EXACT = 2**53 - 1
# In a table without rowids, a row as long as a board's takes a whole page of its own.
_BOARDS_IN_SQLITE = """
CREATE TABLE boards_before AS SELECT * FROM boards;
DROP TABLE boards;
CREATE TABLE boards (
    id INTEGER PRIMARY KEY, name {text}, home {int}, public {int}, decimals {int}, document {text},
    due {int}, nudges {zero}, deleted {zero}
);
INSERT INTO boards SELECT id, name, home, public, decimals, document, due, nudges, deleted FROM boards_before;
DROP TABLE boards_before;
CREATE INDEX boards_by_name ON boards (name);
CREATE INDEX boards_by_due ON boards (due)
"""
_CHANGES = """
ALTER TABLE boards RENAME COLUMN nudges TO due_token;

-- A board with `exact_top` or `replays`, which falls due when its entries change.
ALTER TABLE boards ADD watched {int} DEFAULT 0;
CREATE INDEX boards_watched ON boards (id) WHERE watched = 1;
ALTER TABLE boards ADD guests {int} DEFAULT 0;
CREATE INDEX boards_for_guests ON boards (id) WHERE guests = 1;

-- `attempt` plus `recorded_at` is the same in all the rows of one attempt, and `sent` says how it came.
ALTER TABLE trail ADD attempt BIGINT;
ALTER TABLE trail ADD sent TEXT;
CREATE TABLE lasting_trail (
    board {int}, player {text}, recorded_at {int}, period {text}, grp {text}, score BIGINT, at BIGINT,
    result {bytes}, frozen_since {int}, before {bytes}, attempt {int}, sent {text},
    PRIMARY KEY (board, player, recorded_at)
) {keyed};

-- The attempts that a line has added or changed, as they stand after it.
ALTER TABLE actions ADD attempts {maybe_bytes};
ALTER TABLE actions RENAME COLUMN replay TO score;
ALTER TABLE actions DROP COLUMN overtaken;

-- A line in a family's log that its boards have yet to follow.
ALTER TABLE actions ADD spreads {int} DEFAULT 0;
CREATE INDEX actions_spreading ON actions (board, recorded_at) WHERE spreads = 1;

ALTER TABLE held ADD sender {text} DEFAULT '';

-- `size` is what a file counts as. One that is `settled` belongs to a final period.
CREATE TABLE replays (
    board {int}, player {text}, at {int}, size {int}, settled {int}, data {bytes},
    PRIMARY KEY (board, player, at)
);
CREATE INDEX replays_unsettled ON replays (board, settled, player, at, size);

-- What a derived board was made from until its formula or its sources changed, for periods final by then.
CREATE TABLE derived_pasts (board {int}, number {int}, past {bytes}, PRIMARY KEY (board, number));

-- Events that wait for their board's shards are published apart from the others. Boards take turns.
DROP INDEX events_unpublished;
CREATE INDEX events_unpublished
    ON events (frozen_since, (type IN ('period.final', 'period.revised', 'board.thawed')), board, serial)
    WHERE position IS NULL;

-- The changes of an array that has not ended yet.
CREATE TABLE open_lists (board {int}, since {int}, list {int}, ended {int}, PRIMARY KEY (board));
CREATE TABLE untold (board {int}, period {text}, grp {text}, run {bytes}, PRIMARY KEY (board, period, grp));

-- When each player's scores last made events. `player` is a digest.
CREATE TABLE event_rates (
    board {int}, player {int}, latest {int}, times {bytes}, PRIMARY KEY (board, player)
) {keyed};

-- Erased players who are still named in events up to `serial`. Those up to the id `reached` are done.
CREATE TABLE unnaming (player {text}, serial {int}, reached {text}, PRIMARY KEY (player));
DROP INDEX mentions_by_player;
CREATE INDEX mentions_by_player ON mentions (player, event);

-- What Kafka consumers remember of topics that have no id.
CREATE TABLE kafka_topics (id {text} PRIMARY KEY, revision {int}, document {text});

-- The step that a reveal took last. A rank of 0 is none.
CREATE TABLE last_steps (
    board {int}, period {text}, grp {text}, player {text}, rank_before {int}, has_entry {int},
    PRIMARY KEY (board, period, grp)
) {keyed};

-- A reveal by final place: how many places it has yet to reach, and the players whom it has shown.
CREATE TABLE countdowns (
    board {int}, period {text}, grp {text}, covered {int},
    PRIMARY KEY (board, period, grp)
) {keyed};
CREATE TABLE counted_down (
    board {int}, period {text}, grp {text}, player {text},
    PRIMARY KEY (board, period, grp, player)
) {keyed};

DELETE FROM signposts WHERE NOT EXISTS (
    SELECT 1 FROM entries e WHERE e.archived = 1 AND e.board = signposts.board AND e.period = signposts.period
        AND e.grp = signposts.grp AND e.member = signposts.member
);

-- Totals and parts that had stopped at the largest exact score are worked out again.
UPDATE derived_boards SET formula = '' WHERE EXISTS (
    SELECT 1 FROM entries e WHERE e.board = derived_boards.board AND abs(e.score) = {largest}
) OR EXISTS (
    SELECT 1 FROM derived_parts p WHERE p.board = derived_boards.board AND abs(p.cost) = {largest}
)
"""
_DERIVED = """
-- A board with `last` is reviewed when a period of a source ends. `periods` are those that it adds up.
ALTER TABLE derived_boards ADD review_at BIGINT;
ALTER TABLE derived_links ADD ranked_by {text} DEFAULT '';
ALTER TABLE derived_links ADD periods {text} DEFAULT '';
ALTER TABLE derived_links ADD has_left {int} DEFAULT 0;

-- The ranking of the derived board that a part counts in.
DROP INDEX derived_parts_best_first;
ALTER TABLE derived_parts ADD total_period {text} DEFAULT '';
ALTER TABLE derived_parts ADD total_group {text} DEFAULT '';
UPDATE derived_parts SET total_period = period;
CREATE INDEX derived_parts_best_first
    ON derived_parts (board, entrant, total_period, total_group, cost, at, source, player, place, period);

-- Places are now kept in groups too.
CREATE TABLE places_before AS SELECT * FROM derived_places;
DROP TABLE derived_places;
CREATE TABLE derived_places (
    board {int}, source {int}, player {text}, period {text}, grp {text}, rank_key {bytes},
    place {int} DEFAULT 1001, PRIMARY KEY (board, source, player, period, grp)
) {keyed};
INSERT INTO derived_places SELECT board, source, player, period, '', rank_key, place FROM places_before;
DROP TABLE places_before;
CREATE INDEX derived_places_in_order ON derived_places (board, source, period, grp, rank_key, place);
CREATE INDEX derived_places_placed ON derived_places (board, source, period, grp, place) WHERE place < 1001;

-- Only an entrant with many parts has a tally, which is made when it is needed.
DROP TABLE derived_tallies;
CREATE TABLE derived_tallies (
    board {int}, entrant {text}, period {text}, grp {text}, tally {bytes},
    PRIMARY KEY (board, entrant, period, grp)
) {keyed};

-- With `missing`, how many entrants each ranking has, and how many parts from each source.
CREATE TABLE derived_fields (
    board {int}, period {text}, grp {text}, counts {bytes}, PRIMARY KEY (board, period, grp)
);

-- While a derived board is frozen, what spectators see of each part that has changed since.
CREATE TABLE derived_shown (
    board {int}, source {int}, player {text}, period {text}, total_group {text}, entrant {text},
    total_period {text}, frozen_since {int}, kept {bytes},
    PRIMARY KEY (board, source, player, period, total_group, entrant)
) {keyed};
CREATE INDEX derived_shown_by_entrant ON derived_shown (board, entrant, total_period)
"""
_VIEW_OF_CHANGES = """{replacing} VIEW changes AS
SELECT b.name AS board, t.period, t.grp, t.player, t.score / {unit} AS score, {at} AS at,
    {recorded_at} AS recorded_at
FROM boards b JOIN (
    SELECT board, period, grp, player, score, at, recorded_at FROM trail
    UNION ALL SELECT board, period, grp, player, score, at, recorded_at FROM lasting_trail
) AS t ON t.board = b.id
WHERE b.deleted = 0 AND t.period > ''
"""


def upgrade() -> None:
    connection = op.get_bind()
    if not dialects.is_postgres():
        dialects.run(_BOARDS_IN_SQLITE)
    dialects.run(_CHANGES, largest=_LARGEST_EXACT)
    dialects.run(_DERIVED)
    _show_lasting_changes()
    _take_ids_out_of_cuts(connection)
    _review_derived_boards(connection)
    _mark_boards(connection)


def _show_lasting_changes() -> None:
    """PostgreSQL keeps the view's grants if it is replaced in place."""
    postgres = dialects.is_postgres()
    time = "to_timestamp(t.{} / 1e6)" if postgres else "datetime(t.{} / 1e6, 'unixepoch')"
    dialects.run(
        _VIEW_OF_CHANGES if postgres else f"DROP VIEW changes;\n{_VIEW_OF_CHANGES}",
        replacing="CREATE OR REPLACE" if postgres else "CREATE",
        unit=f"CAST('1e' || b.decimals AS {'NUMERIC' if postgres else 'REAL'})",
        at=time.format("at"),
        recorded_at=time.format("recorded_at"),
    )


def _take_ids_out_of_cuts(connection: Connection) -> None:
    """A cut keeps its score, subscores and time, of 7 bytes each."""
    update = text("UPDATE surveys SET cut = :cut WHERE board = :board AND period = :period")
    sql = "SELECT s.board, period, cut, document FROM surveys s JOIN boards b ON b.id = abs(s.board)"
    for board, period, cut, document in connection.exec_driver_sql(sql).all():
        head = 7 * (2 + len(json.decode(document)["rules"]["subscores"]))
        connection.execute(update, {"cut": cut and cut[:head] + b"\xff", "board": board, "period": period})


def _review_derived_boards(connection: Connection) -> None:
    """A review notices an empty formula, and notes whether the board's sources rank groups."""
    insert = text("INSERT INTO derived_work VALUES (:board, 0, 1, 0, :task)")
    for (board,) in connection.exec_driver_sql("SELECT board FROM derived_boards").all():
        connection.execute(insert, {"board": board, "task": b"\x91\xa6Review"})


def _mark_boards(connection: Connection) -> None:
    update = text("UPDATE boards SET watched = :watched, guests = :guests WHERE id = :board")
    for board, stored in connection.exec_driver_sql("SELECT id, document FROM boards").all():
        document = json.decode(stored)
        watched, guests = (
            document.get("generation", {}).get("exact_top"),
            document.get("rules", {}).get("guests"),
        )
        if watched or guests:
            connection.execute(
                update, {"board": board, "watched": int(bool(watched)), "guests": int(bool(guests))}
            )
