"""Looks for a player's id in all that a server has stored."""

from contextlib import closing

from live.record.sql.database import Record

_READS = {
    b"string": ("GET",),
    b"hash": ("HGETALL",),
    b"zset": ("ZRANGE", 0, -1),
    b"list": ("LRANGE", 0, -1),
}


def keys_with(stage, text):
    """The keys in Redis whose name or value holds the text."""
    found = []
    for node in getattr(stage.redis, "nodes", [stage.redis]):
        for kind, (command, *arguments) in _READS.items():
            for key in node.call("SCAN", 0, "COUNT", 10**6, "TYPE", kind)[1]:
                if text in str((key, node.call(command, key, *arguments))):
                    found.append(key.decode())
    return found


def tables_with(stage, text):
    """Apart from the journal, which drops all that it holds after ten minutes."""
    with closing(Record(stage.env["DATABASE_URL"])) as record, record.transaction(write=False) as db:
        sql = "SELECT name FROM sqlite_master WHERE type = 'table'"
        if record.postgres:
            sql = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
        tables = [name for (name,) in db.rows(sql) if name != "journal"]
        return [name for name in tables if text in str(db.rows(f"SELECT * FROM {name}"))]


def tables_by_player(stage):
    """Those that have a column for one, so that no new table escapes the test of erasure. For SQLite."""
    sql = """SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c
        WHERE t.type = 'table' AND c.name IN ('player', 'entrant')"""
    with closing(Record(stage.env["DATABASE_URL"])) as record, record.transaction(write=False) as db:
        return {name for (name,) in db.rows(sql)}


def traces(stage, text):
    return keys_with(stage, text) + tables_with(stage, text)
