"""Players' names are found by their letters alone, and boards can be listed as their numbers count."""

from alembic import op
from sqlalchemy import Connection, text

from live.ranking.patterns import sort_key
from live.record.migrations import dialects
from live.record.migrations.respelling import respell

revision = "8"
down_revision = "7"

_CHANGES = """
ALTER TABLE boards ADD sort_key {text} DEFAULT '';

-- With these columns, the boards that a caller may not read are passed over without reading their rows.
CREATE INDEX boards_by_sort_key ON boards (sort_key, name, deleted, public);
DROP INDEX boards_by_name;
CREATE INDEX boards_by_name ON boards (name, deleted, public, guests)
"""


def upgrade() -> None:
    connection = op.get_bind()
    dialects.run(_CHANGES)
    _add_sort_keys(connection)
    respell(connection)


def _add_sort_keys(connection: Connection) -> None:
    boards = connection.exec_driver_sql("SELECT id, name FROM boards")
    if keys := [{"board": board, "key": sort_key(name)} for board, name in boards]:
        connection.execute(text("UPDATE boards SET sort_key = :key WHERE id = :board"), keys)
