"""Brings the record's tables up to date."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy.exc import OperationalError

from live.errors import Misconfigured, Unavailable
from live.record.database import Record


def migrate(record: Record) -> None:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    try:
        with record.engine.begin() as connection:
            # Servers that start together take turns.
            connection.exec_driver_sql(
                "SELECT pg_advisory_xact_lock(1)" if record.postgres else "BEGIN IMMEDIATE"
            )
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    except OperationalError as error:
        raise Unavailable(f"The record cannot be reached: {error.orig}") from None
    except CommandError as error:
        raise Misconfigured(f"the record was written by a newer version of live: upgrade ({error})") from None
