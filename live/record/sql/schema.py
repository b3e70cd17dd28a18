"""The record's own schema in PostgreSQL.

In `public`, its tables would clash with other apps', and some hosts open that schema to anonymous clients.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from psycopg import errors
from sqlalchemy import Connection
from sqlalchemy.exc import ProgrammingError

from live.errors import Misconfigured
from live.record.sql.engine import Engine
from live.record.sql.postgres import Postgres

# All that version 0.1 made, in the first schema of the role's search path.
_FIRST_TABLES = (
    "live_version identity partitions recorders boards periods entries trail players seen held actions tokens"
)
_FIRST_VIEWS = "standings changes"

_SCHEMAS_WITH_A_RECORD = """
    SELECT quote_ident(nspname) FROM pg_namespace n JOIN pg_class c ON c.relnamespace = n.oid
    WHERE relname IN ('live_version', 'identity') AND (nspname = %s OR nspname = ANY(current_schemas(false)))
    GROUP BY nspname HAVING count(*) = 2
"""


@contextmanager
def in_own_schema(connection: Connection, engine: Engine) -> Iterator[None]:
    """Opens a transaction in the schema. It is made if need be, and a record of version 0.1 is moved in."""
    assert isinstance(engine, Postgres)
    run = connection.exec_driver_sql
    run("BEGIN; SELECT pg_advisory_xact_lock(1)")
    if engine.search_path:
        # The role's own path may lead to another server's record, which must not be taken for this one's.
        run("SELECT set_config('search_path', %s, true)", (engine.search_path,))
    schema, role = run("SELECT quote_ident(%s), quote_ident(current_user)", (engine.schema,)).one()
    try:
        # CREATE SCHEMA IF NOT EXISTS would need the right to create one, even when it is there.
        if not run("SELECT to_regnamespace(%s)", (schema,)).scalar():
            run(f"CREATE SCHEMA {schema}")
        records = set(run(_SCHEMAS_WITH_A_RECORD, (engine.schema,)).scalars())
        if len(records) > 1:
            raise Misconfigured(
                f"the database holds a record in each of the schemas {' and '.join(sorted(records))}, as "
                "after an old backup is restored: drop the tables of the one that you do not want"
            )
        for old in records - {schema}:
            _move(connection, old, schema)
        run(engine.settings(write=True))
        yield
    except ProgrammingError as error:
        cause = str(error.orig).partition("\n")[0]
        # A schema that the role may not use is left out of its search path, hence InvalidSchemaName.
        if isinstance(error.orig, errors.InsufficientPrivilege | errors.InvalidSchemaName):
            raise Misconfigured(
                f"the role {role} may not create or change the record's tables ({cause}): have the "
                f"database's owner run `CREATE SCHEMA IF NOT EXISTS {schema}; "
                f"GRANT ALL ON SCHEMA {schema} TO {role}`, or use the role that owns them"
            ) from None
        if isinstance(error.orig, errors.DuplicateTable):
            raise Misconfigured(
                f"another app uses the schema {schema} ({cause}): use another database, or name another "
                "schema in DATABASE_URL with ?options=-csearch_path%3DNAME"
            ) from None
        raise


def _move(connection: Connection, old: str, new: str) -> None:
    """No rows are copied. Grants go along, but are of no use without a grant on the new schema."""
    run = connection.exec_driver_sql
    for view in _FIRST_VIEWS.split():
        run(f"ALTER VIEW IF EXISTS {old}.{view} SET SCHEMA {new}")
    for table in _FIRST_TABLES.split():
        run(f"ALTER TABLE {old}.{table} SET SCHEMA {new}")
    # Version 0.1 then refuses to start. It would otherwise begin an empty record.
    if run("SELECT has_schema_privilege(to_regnamespace(%s), 'CREATE')", (old,)).scalar():
        run(f"CREATE TABLE {old}.live_version AS SELECT 'moved to another schema' AS version_num")
        run(f"ALTER TABLE {old}.live_version ENABLE ROW LEVEL SECURITY")
