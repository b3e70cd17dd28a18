"""The record's tables.

Times are microseconds since 1970, and scores are units of their last decimal. While a board is frozen,
its public copy is stored under the negative of its id.
"""

import secrets

from alembic import op

from live.record.migrations import dialects

revision = "1"
down_revision = None

_TABLES = """
CREATE TABLE identity (id {text}, secret {text}, PRIMARY KEY (id)) {keyed};

-- How much of each partition's log is in the record.
CREATE TABLE partitions (number {int}, epoch {int}, count {int}, token {bytes}, PRIMARY KEY (number)) {keyed};

CREATE TABLE recorders (name {text}, until {int}, PRIMARY KEY (name)) {keyed};

-- `due` is when the janitor next looks at it; `nudges` counts the changes that bring that forward.
CREATE TABLE boards (
    id {int}, name {text}, home {int}, public {int}, decimals {int}, document {text},
    due {int}, nudges {zero}, deleted {zero}, PRIMARY KEY (id)
) {keyed};
CREATE INDEX boards_by_name ON boards (name);
CREATE INDEX boards_by_due ON boards (due);

-- `version` counts removals, and `filed` is the version in the archive file.
CREATE TABLE periods (
    board {int}, period {text}, version {int} DEFAULT 1, filed {zero}, archived {zero},
    PRIMARY KEY (board, period)
) {keyed};

-- `grp` is empty for the whole board. ORDER BY member is the ranking.
CREATE TABLE entries (
    board {int}, period {text}, player {text}, grp {text}, score {int}, at {int}, member {bytes},
    archived {zero}, PRIMARY KEY (board, period, player, grp)
) {keyed};
CREATE INDEX archived_entries ON entries (board, period, grp, member) WHERE archived = 1;

-- Every change to an entry. A removal has no score and an empty result.
CREATE TABLE trail (
    board {int}, player {text}, recorded_at {int}, period {text}, grp {text},
    score BIGINT, at BIGINT, result {bytes}, frozen_since {int},
    PRIMARY KEY (board, player, recorded_at)
) {keyed};

-- The keys are spellings for search. An id that is its own spelling needs no row here.
CREATE TABLE players (
    board {int}, player {text}, name {text} DEFAULT '', name_key {text} DEFAULT '', id_key {text} DEFAULT '',
    banned {zero}, attempts {zero}, PRIMARY KEY (board, player)
) {keyed};
CREATE INDEX players_by_name ON players (board, name_key) WHERE name_key > '';
CREATE INDEX players_by_id ON players (board, id_key) WHERE id_key > '';

-- Digests of submission ids. `route` is the checksum that picks the player's shard.
CREATE TABLE seen (
    board {int}, digest {bytes}, route {int}, expires {int}, PRIMARY KEY (board, digest)
) {keyed};

CREATE TABLE held (
    board {int}, id {text}, player {text}, reason {text}, submission {text}, periods {text},
    PRIMARY KEY (board, id)
) {keyed};

-- The log of what scorekeepers and hosts did.
CREATE TABLE actions (
    board {int}, id {text}, player {text}, action {text}, credential {text}, actor {text}, detail {text},
    replay {bytes}, changes {bytes}, held {int}, frozen_since {int}, recorded_at {int}, undone {zero},
    PRIMARY KEY (board, id)
) {keyed};
CREATE INDEX actions_by_player ON actions (board, player);

-- `kind` is 'links' for a named token and 'revoked' for a revocation.
CREATE TABLE tokens (kind {text}, id {text}, document {text}, expires {int}, PRIMARY KEY (kind, id)) {keyed};

CREATE VIEW standings AS
SELECT b.name AS board, e.period, e.grp, e.player, p.name, e.score / {unit} AS score,
    {time}(e.at / 1e6) AS at,
    row_number() OVER (PARTITION BY b.name, e.period, e.grp ORDER BY e.member) AS place
FROM boards b JOIN entries e ON e.board = b.id
LEFT JOIN players p ON p.board = e.board AND p.player = e.player
WHERE b.deleted = 0;

CREATE VIEW changes AS
SELECT b.name AS board, t.period, t.grp, t.player, t.score / {unit} AS score, {time}(t.at / 1e6) AS at,
    {time}(t.recorded_at / 1e6) AS recorded_at
FROM boards b JOIN trail t ON t.board = b.id
WHERE b.deleted = 0
"""


def upgrade() -> None:
    connection = op.get_bind()
    postgres = dialects.is_postgres()
    dialects.run(
        _TABLES.replace("1e6)", "1e6)" if postgres else "1e6, 'unixepoch')"),
        unit="CAST('1e' || b.decimals AS NUMERIC)" if postgres else "CAST('1e' || b.decimals AS REAL)",
        time="to_timestamp" if postgres else "datetime",
    )
    connection.exec_driver_sql(
        f"INSERT INTO identity VALUES ('{secrets.token_hex(8)}', '{secrets.token_hex()}')"
    )
    marks = ", ".join(f"({number}, 0, 0, '')" for number in range(256))
    connection.exec_driver_sql(f"INSERT INTO partitions VALUES {marks}")
