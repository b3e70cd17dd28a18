"""Tells SQLite's planner that a board has many rows, and a player few.

With no statistics it takes `board = ?` to match ten rows, and so reads a board's whole log for one player's
lines. Fixed figures give every record the same plans, and need no upkeep.
"""

from live.record.migrations import dialects

revision = "9"
down_revision = "8"

# The first figure is an index's rows, and each further one how many of them share one more of its columns.
_STATISTICS = """
ANALYZE sqlite_schema;
DELETE FROM sqlite_stat1;
INSERT INTO sqlite_stat1 VALUES
    ('actions', 'actions', '1000000 100000 1 noskipscan'),
    ('actions', 'actions_by_player', '1000000 100000 10 noskipscan'),
    ('actions', 'actions_spreading', '100 10 1 noskipscan'),
    ('held', 'held', '1000000 100000 1 noskipscan'),
    ('held', 'held_by_player', '1000000 100000 10 noskipscan'),
    ('derived_shown', 'derived_shown', '1000000 100000 10000 10 2 1 1 noskipscan'),
    ('derived_shown', 'derived_shown_by_entrant', '1000000 100000 10 10 noskipscan');
ANALYZE sqlite_schema
"""


def upgrade() -> None:
    if not dialects.is_postgres():
        dialects.run(_STATISTICS)
