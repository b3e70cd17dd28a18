"""PostgreSQL as hosted services offer it: shared with other apps, with few rights, under odd URLs."""

import uuid
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest
import sqlalchemy
from alembic import command
from alembic.config import Config

import live.record
from live.errors import Misconfigured
from live.record.migrate import migrate
from live.record.sql.database import Record
from tests.support.services import Postgres, free_port


@pytest.fixture
def owner(postgres):
    """A connection of the superuser to a new database. Its `app` is a role's URL, and `anon` a role."""
    url, suffix = postgres.new_database(), uuid.uuid4().hex
    with psycopg.connect(url, autocommit=True) as owner:
        owner.role, owner.anon = f"app_{suffix}", f"anon_{suffix}"
        owner.app = url.replace("live@", f"{owner.role}@")
        owner.execute(
            f"""CREATE ROLE {owner.role} LOGIN; CREATE ROLE {owner.anon};
            GRANT CREATE ON DATABASE {owner.info.dbname} TO {owner.role};
            GRANT ALL ON SCHEMA public TO {owner.role};
            ALTER DEFAULT PRIVILEGES FOR ROLE {owner.role} IN SCHEMA public
                GRANT ALL ON TABLES TO {owner.anon}"""
        )
        yield owner


def migrated(url, sql="SELECT secret FROM identity"):
    with closing(Record(url)) as record:
        migrate(record)
        with record.transaction(write=False) as db:
            return db.rows(sql)


def start_first_version(url):
    """Migrates as version 0.1 did: to its one revision, in the first schema of the search path."""
    config = Config()
    config.set_main_option("script_location", str(Path(live.record.__file__).with_name("migrations")))
    engine = sqlalchemy.create_engine(url.replace(":", "+psycopg:", 1), poolclass=sqlalchemy.NullPool)
    with engine.begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "1")


def in_schema(owner, schema):
    sql = "SELECT table_name FROM information_schema.tables WHERE table_schema = %s"
    return {name for (name,) in owner.execute(sql, [schema])}


def test_another_apps_tables_are_left_alone(owner):
    owner.execute("CREATE TABLE public.players AS SELECT 'theirs' AS name")
    assert migrated(owner.app, "SELECT count(*) FROM players") == [(0,)]
    assert in_schema(owner, "public") == {"players"}


def test_a_record_of_the_first_version_moves_out_of_public_whole(owner):
    start_first_version(owner.app)
    owner.execute(
        """INSERT INTO boards VALUES (1, 'arena', 0, 0, 1, '{}', 0);
        INSERT INTO entries VALUES (1, 'all', 'ada', '', 125, 0, 'a');
        CREATE VIEW public.report AS SELECT player FROM standings"""
    )
    tables = in_schema(owner, "public") - {"report"}
    owner.execute(f"SET ROLE {owner.anon}")
    secret = owner.execute("SELECT secret FROM identity").fetchall()
    owner.execute("RESET ROLE")

    assert migrated(owner.app) == migrated(owner.app) == secret
    assert migrated(owner.app, "SELECT board, player, score FROM standings") == [("arena", "ada", 12.5)]
    assert in_schema(owner, "live") >= tables - {"seen"}  # Its rows are in seen_ids now.
    assert in_schema(owner, "public") == {"report", "live_version"}
    assert owner.execute("SELECT * FROM public.report").fetchall() == [("ada",)]
    with pytest.raises(Exception, match="moved to another schema"):
        start_first_version(owner.app)
    owner.execute(f"SET ROLE {owner.anon}")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        owner.execute("SELECT secret FROM live.identity")


def test_an_old_backup_restored_beside_the_record_is_not_overlooked(owner):
    migrated(owner.app)
    start_first_version(owner.app + "?options=-csearch_path%3Dpublic")
    with pytest.raises(Misconfigured, match="a record in each of the schemas live and public"):
        migrated(owner.app)


def test_a_schema_that_the_url_names_is_kept(owner):
    url = owner.app + "?options=-csearch_path%3Dscores"
    owner.execute(f"CREATE SCHEMA scores AUTHORIZATION {owner.role}")
    start_first_version(url)
    assert migrated(url) == owner.execute("SELECT secret FROM scores.identity").fetchall()
    assert in_schema(owner, "live") == set()


def test_a_named_schema_leaves_another_servers_record_in_public_alone(owner):
    start_first_version(owner.app)
    theirs = owner.execute("SELECT secret FROM public.identity").fetchall()
    assert migrated(owner.app + "?options=-csearch_path%3Dscores") != theirs
    assert owner.execute("SELECT secret FROM public.identity").fetchall() == theirs


@pytest.mark.parametrize(
    ("options", "schema"),
    [
        ("-c search_path=Scores,public -c work_mem=5MB", "scores"),
        ("-cwork_mem=5MB --search_path=scores", "scores"),
        (r'-csearch_path="High\ Scores" -cwork_mem=5MB', "High Scores"),
    ],
)
def test_options_beside_the_schema_still_apply(owner, options, schema):
    sql = "SELECT current_schema(), current_setting('work_mem')"
    assert migrated(f"{owner.app}?options={quote(options)}", sql) == [(schema, "5MB")]


@pytest.mark.parametrize("already", ["", "CREATE SCHEMA live"])
def test_a_role_that_may_not_create_tables_is_told_what_to_ask_for(owner, already):
    owner.execute(f"REVOKE CREATE ON DATABASE {owner.info.dbname} FROM {owner.role}; {already}")
    with pytest.raises(Misconfigured, match=r"may not create or change .*`$|, or use") as refusal:
        migrated(owner.app)
    owner.execute(str(refusal.value).split("`")[1])
    assert migrated(owner.app)


def test_a_schema_that_another_app_has_taken_is_named(owner):
    owner.execute(f"CREATE SCHEMA live AUTHORIZATION {owner.role} CREATE TABLE players (name TEXT)")
    with pytest.raises(Misconfigured, match=r'another app uses the schema live \(relation "players"'):
        migrated(owner.app)


def test_urls_as_hosts_hand_them_out_work(tmp_path):
    with Postgres(tmp_path, "-c", "fsync=off", "-k", "/tmp") as postgres:
        here, dead = f"127.0.0.1:{postgres.port}", f"127.0.0.1:{free_port()}"
        urls = [
            f"postgres://live@{here}/postgres?pgbouncer=true&connection_limit=1&sslmode=prefer",
            f"postgres://live:a/b#c?d%40@{here}/postgres",
            f"postgres://live@{dead},{here}/postgres",
            f"postgres://live@%2Ftmp:{postgres.port}/postgres",
            f"postgres:///postgres?host=/tmp&port={postgres.port}&user=live",
        ]
        assert len({migrated(url)[0] for url in urls}) == 1


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgres://live:hunter2@127.0.0.1/live?ssl_mode=require", 'invalid connection option "ssl_mode"'),
        ("postgres://live:a@hunter2@127.0.0.1/live", "write the @ in its password as %40"),
        ("postgres://live:hunter2@127.0.0.1/live?pool_size=1", "6 or more"),
    ],
)
def test_a_url_that_cannot_work_is_named_without_its_password(url, cause):
    with pytest.raises(Misconfigured, match=f"^DATABASE_URL cannot be used: .*{cause}") as refusal:
        Record(url)
    assert "hunter2" not in str(refusal.value)
