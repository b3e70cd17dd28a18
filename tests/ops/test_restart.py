"""The private Redis' snapshot: every start loads it, and nothing that befalls it does harm."""

import os
import shutil
import signal

import httpx
import pytest

from tests.ops.helpers import live, metrics, submit, top
from tests.support.server import Server
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Each test finds it running and leaves it running."""
    with Server(tmp_path_factory.mktemp("restart")) as server:
        yield server


def saved_files(server):
    return sorted((server.data_dir / "redis-snapshot").iterdir())


def rebuilt(server):
    return metrics(server)["live_rebuilt_partitions_total"] > 0


def restore(server, backup):
    for file in server.data_dir.glob("record.db*"):
        file.unlink()
    shutil.copy2(backup, server.data_dir / "record.db")


def test_neither_a_clean_restart_nor_a_crash_after_it_rebuilds_anything(server, board):
    submit(server, board, ada=2)
    assert server.stop() == 0
    assert {file.stat().st_mode & 0o777 for file in saved_files(server)} == {0o600}
    server.start()
    assert (top(server, board), rebuilt(server)) == ([("ada", 2)], False)
    submit(server, board, bo=1)
    server.kill()
    server.start()
    assert (top(server, board), rebuilt(server)) == ([("ada", 2), ("bo", 1)], False)
    submit(server, board, cy=3)
    os.kill(server.children()["redis"][0], signal.SIGKILL)
    wait_until(lambda: metrics(server)["live_repaired_partitions_total"] == 2 and server.ready())
    assert (top(server, board), rebuilt(server)) == ([("cy", 3), ("ada", 2), ("bo", 1)], False)
    assert live("verify", "--data-dir", server.data_dir).returncode == 0


@pytest.mark.parametrize("crash", [False, True])
def test_an_erased_player_leaves_a_snapshot_that_is_five_minutes_old(server, board, crash):
    submit(server, board, hopper=2)
    server.stop()
    server.start()
    [dump] = saved_files(server)
    assert b"hopper" in dump.read_bytes()
    with server.client(httpx.Client) as api:
        api.delete("/v1/players", params={"player": "hopper"}).raise_for_status()
    if crash:
        server.kill()
    os.utime(dump, (0, dump.stat().st_mtime - 301))
    if crash:
        server.start()
    wait_until(lambda: b"hopper" not in dump.read_bytes())


@pytest.mark.parametrize("damage", ["half-written", "rotten"])
def test_a_damaged_snapshot_is_dropped(server, board, damage):
    submit(server, board, lovelace=2)
    server.stop()
    [dump] = saved_files(server)
    whole = dump.read_bytes()
    dump.write_bytes(whole[:-100] if damage == "half-written" else whole.replace(b"lovelace", b"imposter"))
    server.start()
    assert (top(server, board), rebuilt(server)) == ([("lovelace", 2)], True)


@pytest.mark.parametrize("when", ["stopped", "running"])
def test_a_restored_record_needs_no_rebuild_command(server, board, tmp_path, when):
    submit(server, board, ada=2)
    assert live("backup", tmp_path / "backup.db", "--data-dir", server.data_dir).returncode == 0
    submit(server, board, bo=1)
    steps = [server.stop, lambda: restore(server, tmp_path / "backup.db")]
    for step in steps if when == "stopped" else reversed(steps):
        step()
    server.start()
    assert top(server, board) == [("ada", 2)]


def test_a_snapshot_that_cannot_be_written_leaves_a_clean_stop(server, board):
    submit(server, board, ada=2)
    shutil.rmtree(server.data_dir / "redis-snapshot")  # Redis can create no file there now.
    assert server.stop() == 0
    assert "the private Redis was not saved" in server.log
    server.start()
    assert (top(server, board), rebuilt(server)) == ([("ada", 2)], True)


def test_a_snapshot_of_another_record_is_dropped(server, board, postgres):
    submit(server, board, ada=2)
    server.stop()
    with Server(server.data_dir.parent, env={"DATABASE_URL": postgres.new_database()}) as moved:
        submit(moved, board, bo=1)
        assert top(moved, board) == [("bo", 1)]
    server.start()
    assert top(server, board) == [("ada", 2)]
