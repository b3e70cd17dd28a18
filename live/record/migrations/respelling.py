"""Works out again what each stored player is found by, for a migration that follows a change to that."""

from sqlalchemy import Connection

from live.ranking import searching
from live.record.migrations import dialects

_BATCH = 20_000
# Ids that hold more than the printable ASCII other than a space and an apostrophe.
_LIKE_A_NAME = {True: "player ~ '[^!-&(-~]'", False: "player GLOB '*[^!-&(-~]*'"}
_CHANGES = """
DELETE FROM words;
INSERT INTO words SELECT DISTINCT board, word, player FROM new_words ORDER BY 1, 2, 3;
UPDATE players SET name_key = new_keys.word FROM new_keys
    WHERE players.board = new_keys.board AND players.player = new_keys.player;
DROP TABLE new_words;
DROP TABLE new_keys
"""


def respell(connection: Connection) -> None:
    for table in "new_words", "new_keys":
        dialects.run(f"CREATE TEMPORARY TABLE {table} (board {{int}}, word {{text}}, player {{text}})")
    names = "SELECT board, player, name, name_key FROM players WHERE name > ''"
    ids = f"SELECT DISTINCT board, player FROM entries WHERE {_LIKE_A_NAME[dialects.is_postgres()]}"
    streamed = {"stream_results": True}
    for rows in connection.exec_driver_sql(names, execution_options=streamed).partitions(_BATCH):
        keys = [(board, key, who) for board, who, name, old in rows if (key := searching.key(name)) != old]
        _add(connection, "new_keys", keys)
        words = [(board, word, who) for board, who, name, _ in rows for word in searching.words(name)]
        _add(connection, "new_words", words)
    for rows in connection.exec_driver_sql(ids, execution_options=streamed).partitions(_BATCH):
        words = [(board, word, who) for board, who in rows for word in searching.words_of_id(who)]
        _add(connection, "new_words", words)
    dialects.run(_CHANGES)


def _add(connection: Connection, table: str, rows: list[tuple[int, str, str]]) -> None:
    if rows and dialects.is_postgres():
        sql = f"INSERT INTO {table} SELECT * FROM unnest(%s::bigint[], %s::text[], %s::text[])"
        connection.exec_driver_sql(sql, tuple(map(list, zip(*rows))))
    elif rows:
        connection.exec_driver_sql(f"INSERT INTO {table} VALUES (?, ?, ?)", rows)
