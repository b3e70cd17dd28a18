"""SQLite finds a player's rows, and the next step of a long job, without reading the whole board."""

from contextlib import closing

import pytest

from live.derived.tables import part_rows
from live.ranking.addresses import Address
from live.record.by_player import audit, held
from live.record.migrate import migrate
from live.record.sql.database import Record
from live.record.upkeep import rewriting

READS = {
    "lines": lambda db: audit.of_player(db, 1, "ada"),
    "a page of lines": lambda db: audit.page(db, 1, 1, audit.Wanted("z", (), "ada", True), 10, 0, ""),
    "held scores": lambda db: held.of_player(db, 1, "ada"),
    "those of several": lambda db: held.of_players(db, 1, ["ada", "bo"]),
    "a step of a rework": lambda db: rewriting._next_rows(db, "entries", 1, "at", ("all", "ada", "")),
    "a day's parts": lambda db: part_rows._delete(db, 1, 2, Address("all", ""), [*map(str, range(100))]),
}


@pytest.mark.parametrize("read", READS)
def test_the_search_is_by_player(tmp_path, read):
    with closing(Record(f"sqlite:///{tmp_path}/record.db")) as record:
        migrate(record)
        with record.transaction(write=False) as db:
            steps, rows = [], db.rows

            def explain(sql, *values):
                steps.extend(step for *_, step in rows(f"EXPLAIN QUERY PLAN {sql}", *values))
                return []

            db.rows = db.run = explain
            READS[read](db)
    assert "player" in next(step for step in steps if step.startswith("SEARCH")).partition("(")[2]
