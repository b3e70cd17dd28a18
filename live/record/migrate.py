"""Brings the record's tables up to date, in one transaction."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection

from live.errors import Misconfigured
from live.record.sql.database import Record
from live.record.sql.sqlite import Sqlite


def migrate(record: Record) -> None:
    """Servers that start together take turns."""
    with record.naming_trouble(), record.engine.reading.begin() as connection:
        if isinstance(record.engine, Sqlite):
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            _upgrade(connection)
        else:
            from live.record.sql.schema import in_own_schema

            with in_own_schema(connection, record.engine):
                _upgrade(connection)


def _upgrade(connection: Connection) -> None:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    config.attributes["connection"] = connection
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise Misconfigured(f"the record was written by a newer version of live: upgrade ({error})") from None
