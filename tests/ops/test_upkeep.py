"""backup, rebuild, verify and record, used as docs/operations.md says."""

import os
import shutil
import signal
import stat
import subprocess

import pytest

from tests.ops.helpers import call, error_of, live, refusal_to_serve, submit, top
from tests.support.process import Process
from tests.support.server import LIVE, Server
from tests.support.services import Redis, postgres_program


def entries(server):
    return call(server, "GET", "/v1/boards/arena/top").json()["entries"]


def test_a_sqlite_backup_of_a_running_server_restores_its_boards(tmp_path):
    backup = tmp_path / "backup.db"
    with Server(tmp_path) as server:
        submit(server, zed=5, ada=5, bo=9)
        saved = entries(server)
        assert live("backup", backup, "--data-dir", server.data_dir).returncode == 0
        assert stat.S_IMODE(backup.stat().st_mode) == 0o600
        assert "File exists" in error_of(live("backup", backup, "--data-dir", server.data_dir))
        submit(server, late=99)

        server.kill()
        for file in server.data_dir.glob("record.db*"):
            file.unlink()
        half = backup.read_bytes()[: backup.stat().st_size // 2]
        (server.data_dir / "record.db").write_bytes(half)
        assert "cannot read the record" in refusal_to_serve(server.data_dir)
        assert (server.data_dir / "record.db").read_bytes() == half

        shutil.copy(backup, server.data_dir / "record.db")
        server.start()
        assert entries(server) == saved


def test_a_postgresql_dump_restores_its_boards_over_a_redis_that_is_ahead(tmp_path, postgres):
    database, dump = postgres.new_database(), tmp_path / "live.dump"
    with (
        Redis(tmp_path / "redis") as redis,
        Server(tmp_path, env={"REDIS_URL": redis.url, "DATABASE_URL": database}) as server,
    ):
        submit(server, zed=5, ada=5, bo=9)
        saved = entries(server)
        subprocess.run([postgres_program("pg_dump"), "-Fc", "-f", dump, database], check=True)
        submit(server, late=99)

        server.stop()
        subprocess.run([postgres_program("pg_restore"), "--clean", "-d", database, dump], check=True)
        assert "live rebuild" in refusal_to_serve(server.data_dir, env=server.env)
        assert live("rebuild", env=server.env).returncode == 0
        server.start()
        assert entries(server) == saved


def test_backup_sends_postgresql_users_to_pg_dump(tmp_path, postgres):
    assert "pg_dump" in error_of(live("backup", tmp_path / "backup.db", env={"DATABASE_URL": postgres.url}))
    assert list(tmp_path.iterdir()) == []


def test_verify_names_a_damaged_board_and_rebuild_mends_it_while_the_server_runs(tmp_path):
    with Redis(tmp_path / "redis") as redis, Server(tmp_path, env={"REDIS_URL": redis.url}) as server:
        variables = {"REDIS_URL": redis.url, "LIVE_DATA_DIR": server.data_dir}
        submit(server, ada=1, bo=2)
        for key in redis.call("KEYS", "live:*"):
            if redis.call("TYPE", key) == b"zset" and redis.call("ZCARD", key) == 2:
                redis.call("ZPOPMIN", key)
        result = live("verify", env=variables)
        assert result.returncode == 1 and "arena" in result.stdout, result

        assert live("rebuild", env=variables).returncode == 0
        assert top(server) == [("bo", 2), ("ada", 1)]
        assert live("verify", env=variables).returncode == 0


def test_an_extra_recorder_carries_on_when_the_servers_own_hangs(tmp_path, postgres):
    with Server(tmp_path, env={"DATABASE_URL": postgres.new_database()}) as server:
        command = [LIVE, "record", "--data-dir", server.data_dir]
        with Process(tmp_path / "recorder.log", command, env=server.env) as extra:
            [own] = server.children()["recorder"]
            os.kill(own, signal.SIGSTOP)
            submit(server, ada=1)
            assert top(server) == [("ada", 1)]
            os.kill(own, signal.SIGCONT)
            assert extra.stop() == 0


@pytest.mark.parametrize(("files", "complaint"), [([], "no record"), (["record.db"], "no server is running")])
def test_the_wrong_data_dir_is_reported_and_left_alone(tmp_path, files, complaint):
    for name in files:
        (tmp_path / name).touch()
    assert complaint in error_of(live("rebuild", "--data-dir", tmp_path))
    assert [file.name for file in tmp_path.iterdir()] == files
