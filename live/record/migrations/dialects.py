"""Runs a migration's statements on either database. Released migrations depend on it, so it only grows."""

from alembic import op

_SQLITE = {
    "int": "BIGINT NOT NULL",
    "zero": "BIGINT NOT NULL DEFAULT 0",
    "serial": "INTEGER PRIMARY KEY",
    "text": "TEXT NOT NULL",
    "bytes": "BLOB NOT NULL",
    "maybe_bytes": "BLOB",
    "keyed": "WITHOUT ROWID",
}
_POSTGRES = _SQLITE | {
    "serial": "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
    "text": 'TEXT COLLATE "C" NOT NULL',
    "bytes": "BYTEA NOT NULL",
    "maybe_bytes": "BYTEA",
    "keyed": "",
}


def is_postgres() -> bool:
    return op.get_bind().dialect.name == "postgresql"


def run(script: str, **more: object) -> None:
    for statement in script.format(**_POSTGRES if is_postgres() else _SQLITE, **more).split(";\n"):
        op.get_bind().exec_driver_sql(statement)
