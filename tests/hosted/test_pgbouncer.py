"""The record behind PgBouncer in transaction mode, where each transaction may get another session."""

import asyncio
import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import psycopg
import pytest

from live.record.sql.database import Record
from tests.hosted.test_record import ENDLESS, abandon
from tests.ops.helpers import call, live, submit, top
from tests.support.process import Process, free_port
from tests.support.server import Server
from tests.support.waiting import until

pytestmark = pytest.mark.outside

SETTINGS = """
[databases]
* = host=127.0.0.1 port={target} user=live
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
"""


class PgBouncer(Process):
    """It refuses to run as root, and no other user can enter pytest's folders."""

    def __init__(self, dir, settings_file, target):
        self.port = free_port()
        Path(settings_file).write_text(SETTINGS.format(target=target, port=self.port))
        Path(settings_file).chmod(0o644)
        program = shutil.which("pgbouncer", path=os.environ["PATH"] + ":/usr/sbin")
        user = ["--user", "nobody"] if os.geteuid() == 0 else []
        super().__init__(dir / "pgbouncer.log", [program, *user, settings_file], cwd="/")

    def ready(self):
        return "process up" in self.log


@pytest.fixture(scope="module")
def direct(postgres):
    with psycopg.connect(postgres.new_database(), autocommit=True) as direct:
        direct.execute(f"ALTER DATABASE {direct.info.dbname} SET synchronous_commit = off")
        yield direct


@pytest.fixture(scope="module")
def url(tmp_path_factory, postgres, direct):
    with (
        tempfile.NamedTemporaryFile(suffix=".ini") as settings,
        PgBouncer(tmp_path_factory.mktemp("pgbouncer"), settings.name, postgres.port) as pooler,
    ):
        yield f"postgres://live@127.0.0.1:{pooler.port}/{direct.info.dbname}?pgbouncer=true"


def test_a_server_records_exports_and_rebuilds_and_leaves_nothing_in_the_sessions(tmp_path, url):
    with Server(tmp_path, env={"DATABASE_URL": url, "LIVE_DATABASE_POOL": 6}) as server:
        for score in range(12):  # psycopg would prepare a statement at its sixth use.
            submit(server, ada=score)
            call(server, "GET", "/v1/boards")
        for score in 1, 2:
            submit(server, **{f"p{number}": score for number in range(1500)})
        assert len(call(server, "GET", "/v1/boards/arena/export?format=jsonl").text.splitlines()) == 1501
        server.stop()
        server.start()
        assert top(server)[0] == ("ada", 11)
        assert live("verify", "--data-dir", server.data_dir, env=server.env).returncode == 0
    assert '"level": "error"' not in server.log

    left = """SELECT current_setting('search_path'), current_setting('synchronous_commit'),
        (SELECT count(*) FROM pg_prepared_statements),
        (SELECT count(*) FROM pg_class WHERE relpersistence = 't')"""
    with psycopg.connect(url.partition("?")[0], autocommit=True, prepare_threshold=None) as other_app:
        assert {other_app.execute(left).fetchone() for _ in range(6)} == {('"$user", public', "off", 0, 0)}


def test_a_schema_that_the_url_names_holds_the_record(tmp_path, url, direct):
    with Server(tmp_path, env={"DATABASE_URL": f"{url}&options=-csearch_path%3Dscores"}) as server:
        submit(server, ada=7)
        call(server, "GET", "/v1/boards/arena/export")  # It waits until the tables have the score.
    assert direct.execute("SELECT player, score FROM scores.standings").fetchall() == [("ada", 7)]


async def test_every_write_is_synchronous_in_whichever_session_it_gets(url):
    def look(db):
        return db.rows("SELECT pg_backend_pid(), current_setting('synchronous_commit'), pg_sleep(0.05)")[0]

    with contextlib.closing(Record(url)) as record:
        sessions, settings, _ = zip(*await asyncio.gather(*(record.write(look) for _ in range(12))))
    assert len(set(sessions)) > 1 and set(settings) == {"on"}


async def test_an_abandoned_query_is_cancelled_through_the_pooler(url, direct):
    def running():
        sql = "SELECT 1 FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'WITH RECURSIVE%'"
        return direct.execute(sql).fetchall()

    with contextlib.closing(Record(url)) as record:
        task = asyncio.create_task(record.read(lambda db: db.rows(ENDLESS, 1)))
        await until(running)
        await abandon(task)
        await until(lambda: not running())
