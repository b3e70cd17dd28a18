"""The private Redis' snapshot: a clean restart loads it, and nothing that befalls it does harm."""

import shutil

import pytest

from live.cli.datadir import DataDir
from live.cli.snapshot import Snapshot
from tests.ops.helpers import live, metrics, submit, top
from tests.support.server import Server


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


def test_a_clean_restart_rebuilds_nothing_and_a_crash_after_it_loads_nothing(server, board):
    submit(server, board, ada=2)
    assert server.stop() == 0
    assert {file.stat().st_mode & 0o777 for file in saved_files(server)} == {0o600}
    server.start()
    assert (top(server, board), rebuilt(server), saved_files(server)) == ([("ada", 2)], False, [])
    submit(server, board, bo=1)
    assert live("verify", "--data-dir", server.data_dir).returncode == 0
    server.kill()
    assert saved_files(server) == []
    server.start()
    assert (top(server, board), rebuilt(server)) == ([("ada", 2), ("bo", 1)], True)


@pytest.mark.parametrize("damage", ["half-written", "rotten"])
def test_a_damaged_snapshot_is_dropped(server, board, damage):
    submit(server, board, lovelace=2)
    server.stop()
    dump, seal = saved_files(server)
    whole = dump.read_bytes()
    if damage == "half-written":
        dump.write_bytes(whole[:-100])
    else:  # A disk's own errors change no file's times, so only Redis' checksum tells.
        dump.write_bytes(whole.replace(b"lovelace", b"imposter"))
        seal.write_bytes(Snapshot(DataDir(server.data_dir))._state_of_files())
    server.start()
    assert (top(server, board), rebuilt(server), saved_files(server)) == ([("lovelace", 2)], True, [])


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
    (server.data_dir / "redis-snapshot").rmdir()  # Redis can create no file there now.
    assert server.stop() == 0
    assert "the private Redis was not saved" in server.log
    server.start()
    assert (top(server, board), rebuilt(server)) == ([("ada", 2)], True)


def test_a_snapshot_is_neither_loaded_nor_made_for_a_record_outside_the_data_dir(server, board, postgres):
    submit(server, board, ada=2)
    server.stop()
    with Server(server.data_dir.parent, env={"DATABASE_URL": postgres.new_database()}) as moved:
        submit(moved, board, bo=1)
        assert top(moved, board) == [("bo", 1)]
    assert saved_files(server) == []
    server.start()
    assert top(server, board) == [("ada", 2)]
