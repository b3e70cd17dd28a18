"""Tables for recorded jobs, signposts and words, and a trail that PostgreSQL drops by partitions.

`partitions` now says how much of each log is in the tables. The journal, which runs ahead of them, is
made by `live.record.writing.journal`, since on SQLite it is a file of its own.
"""

import struct

from alembic import op
from sqlalchemy import Connection, text

from live.record.migrations import dialects

revision = "2"
down_revision = "1"

_CHANGES = """
-- The archive's settings when boards were last tended.
ALTER TABLE identity ADD tended_under {text} DEFAULT '';

-- The time of a partition's last change, and a count like it that never goes back.
ALTER TABLE partitions ADD stamp {zero};
ALTER TABLE partitions ADD serial {zero};
UPDATE partitions SET serial = (SELECT coalesce(max(recorded_at), 0) FROM actions);

-- A name that a host gave is pinned. `sequences` says how far each source of submissions has got.
ALTER TABLE players ADD pinned {zero};
ALTER TABLE players ADD sequences {maybe_bytes};
UPDATE players SET pinned = 1 WHERE name > '' AND name <> player AND EXISTS (
    SELECT 1 FROM actions a WHERE a.board = players.board AND a.player = players.player
        AND a.action = 'rename'
);

-- A name's spelling from its second word on, from its third, and so on. A later revision fills it.
CREATE TABLE words (board {int}, word {text}, player {text}, PRIMARY KEY (board, word, player)) {keyed};

-- Digests of submission ids, many to a row.
CREATE TABLE seen_ids (board {int}, expires {int}, first {bytes}, ids {bytes},
    PRIMARY KEY (board, expires, first));
CREATE INDEX seen_ids_by_expiry ON seen_ids (expires);

-- The digest of the submission's id.
ALTER TABLE held ADD digest {maybe_bytes};
CREATE INDEX held_by_player ON held (board, player);

-- An unlogged score has come since, which an undo could not take into account.
ALTER TABLE actions ADD overtaken {zero};

-- The result that a change replaced.
ALTER TABLE trail ADD before {maybe_bytes};

-- Actions of several steps that are not finished.
CREATE TABLE jobs (board {int}, player {text}, lock {text}, plan {bytes}, begun {int},
    PRIMARY KEY (board, player));

-- How a banded ranking was last cut and divided, so that Redis can be filled in one pass.
CREATE TABLE surveys (board {int}, period {text}, cut {bytes}, edges {bytes}, PRIMARY KEY (board, period));

-- Journal entries that could not be applied.
CREATE TABLE set_aside (number {int}, at {int}, entry {bytes});

-- How many members of an archived ranking sort before this one.
CREATE TABLE signposts (
    board {int}, period {text}, grp {text}, member {bytes}, place {int},
        PRIMARY KEY (board, period, grp, member)
) {keyed};
CREATE INDEX signposts_by_place ON signposts (board, period, grp, place);
ALTER TABLE periods ADD signposted {zero};

-- Without the last column, SQLite does not see that the index alone answers a count.
DROP INDEX archived_entries;
CREATE INDEX archived_entries ON entries (board, period, grp, member, archived) WHERE archived = 1
"""


def upgrade() -> None:
    connection = op.get_bind()
    postgres = dialects.is_postgres()
    dialects.run(_CHANGES)
    _move_ids(connection)
    if postgres:
        _partition_trail(connection)


def _move_ids(connection: Connection) -> None:
    """The ids that made an undo count once are of another length, and a lock does that now."""
    insert = text("INSERT INTO seen_ids VALUES (:board, :expires, :first, :ids)")
    found = connection.exec_driver_sql(
        "SELECT board, expires, route, digest FROM seen WHERE length(digest) = 16"
    )
    for rows in found.partitions(5000):
        moved = [
            {"board": board, "expires": expires, "first": digest, "ids": struct.pack(">I16s", route, digest)}
            for board, expires, route, digest in rows
        ]
        connection.execute(insert, moved)
    connection.exec_driver_sql("DROP TABLE seen")


def _partition_trail(connection: Connection) -> None:
    """The rows that are there become the first partition. A partition is named after the time it ends at."""
    run = connection.exec_driver_sql
    view = run("SELECT pg_get_viewdef('changes')").scalar()
    until = run("SELECT coalesce(max(recorded_at), 0) + 1 FROM trail").scalar()
    run(f"ALTER TABLE trail RENAME TO trail_{until}")
    run(f"CREATE TABLE trail (LIKE trail_{until}) PARTITION BY RANGE (recorded_at)")
    run(f"ALTER TABLE trail ATTACH PARTITION trail_{until} FOR VALUES FROM (0) TO ({until})")
    run("CREATE TABLE trail_parts (start BIGINT NOT NULL PRIMARY KEY, until BIGINT NOT NULL)")
    run(f"INSERT INTO trail_parts VALUES (0, {until})")
    run(f"CREATE OR REPLACE VIEW changes AS {view}")
