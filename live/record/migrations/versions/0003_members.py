"""Lasting groups, and the seats of leagues."""

from alembic import op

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
    connection = op.get_bind()
    postgres = connection.dialect.name == "postgresql"
    script = _CHANGES.format(
        int="BIGINT NOT NULL",
        text='TEXT COLLATE "C" NOT NULL' if postgres else "TEXT NOT NULL",
        maybe_bytes="BYTEA" if postgres else "BLOB",
        keyed="" if postgres else "WITHOUT ROWID",
    )
    for statement in script.split(";\n"):
        connection.exec_driver_sql(statement)
