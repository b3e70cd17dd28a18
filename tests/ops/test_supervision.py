"""Children that crash, a supervisor that is killed, and stopping."""

import asyncio
import os
import shutil
import signal

import pytest

from tests.ops.helpers import log_entries, metrics, submit, top, wait_gone
from tests.support.process import running
from tests.support.server import Server
from tests.support.waiting import until, wait_until
from tests.support.watcher import Watcher


def test_each_crashed_child_is_restarted(tmp_path):
    with Server(tmp_path) as server:
        for score, role in enumerate(["worker", "recorder", "redis"]):
            [pid] = server.children()[role]
            os.kill(pid, signal.SIGKILL)
            wait_until(lambda role=role, pid=pid: server.children()[role] not in ([], [pid]))
            submit(server, **{role: score})
        assert top(server) == [("redis", 2), ("recorder", 1), ("worker", 0)]
        exits = [(entry["role"], entry["status"]) for entry in log_entries(server) if "child" in entry]
        assert exits == [("worker", -9), ("recorder", -9), ("redis", -9)]


def test_a_worker_with_no_room_for_its_metrics_serves_all_the_same(tmp_path):
    with Server(tmp_path) as server:
        submit(server, ada=1)
        folder, [pid] = server.data_dir / "live-metrics", server.children()["worker"]
        # A full disk kills a process that writes to a hole in a mapped file.
        assert all(file.stat().st_blocks * 512 >= file.stat().st_size for file in [*folder.iterdir()])
        shutil.rmtree(folder)
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: server.children()["worker"] not in ([], [pid]))
        assert top(server) == [("ada", 1)]
        assert metrics(server)["live_request_seconds_count"] >= 1
        assert "cannot share its metrics" in server.log


def test_children_end_with_a_killed_supervisor_and_the_next_start_has_every_score(tmp_path):
    with Server(tmp_path, env={"WEB_CONCURRENCY": 2}) as server:
        submit(server, ada=1)
        key, children = server.key, server.child_commands()
        assert len(children) == 4
        server.process.kill()
        server.process.wait()
        wait_gone(children)
        server.start()
        assert (server.key, top(server)) == (key, [("ada", 1)])


def test_an_orphaned_redis_is_stopped_by_the_next_start(tmp_path):
    with Server(tmp_path) as server:
        submit(server, ada=1)
        [orphan] = server.children()["redis"]
        [lifeline] = [pid for pid, (parent, _) in running().items() if parent == orphan]
        os.kill(lifeline, signal.SIGKILL)
        os.killpg(server.pid, signal.SIGKILL)
        server.process.wait()
        assert orphan in running()
        server.start()
        wait_gone([orphan])
        assert top(server) == [("ada", 1)]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "Ctrl-C"])
async def test_a_signal_to_every_process_answers_writes_and_tells_sockets_to_reconnect(tmp_path, number):
    with Server(tmp_path) as server:
        submit(server)
        children, [recorder] = server.child_commands(), server.children()["recorder"]
        async with server.client() as api, Watcher(server.ws_url) as watcher:
            os.kill(recorder, signal.SIGSTOP)  # The write stays in flight until it goes on.
            write = asyncio.create_task(
                api.post("/v1/boards/arena/scores", json={"player": "ada", "score": 1})
            )
            await until(lambda: metrics(server)["live_submissions_total"])
            os.killpg(server.pid, number)
            await watcher.socket.wait_closed()
            assert not write.done()
            os.kill(recorder, signal.SIGCONT)
            assert (await write).json()["status"] == "applied"
        assert watcher.socket.close_code == 1012
        assert server.process.wait(30) == 0
    assert not children.keys() & running().keys()
    assert not (server.data_dir / "redis.sock").exists()
    assert {entry["level"] for entry in log_entries(server)} == {"info"}


def stop_and_leave_nothing(server):
    children = server.child_commands()
    assert server.stop() == 0
    assert not children.keys() & running().keys()


async def test_stuck_clients_do_not_hold_up_sigterm(tmp_path):
    with Server(tmp_path) as server:
        submit(server, **{f"{index:0120}": index for index in range(1000)})
        _, half_sent = await asyncio.open_connection("127.0.0.1", server.port)
        half_sent.write(b"POST /v1/guests HTTP/1.1\r\nHost: live\r\nContent-Length: 50\r\n\r\n{")
        async with Watcher(server.ws_url) as deaf:
            deaf.socket.transport.pause_reading()
            for limit in range(950, 1000):
                await deaf.socket.send(
                    f'{{"op": "subscribe", "board": "arena", "view": "top", "limit": {limit}}}'
                )
            await until(lambda: metrics(server)["live_views"] == 50)
            stop_and_leave_nothing(server)
            deaf.socket.transport.abort()
        half_sent.close()


def test_hung_children_do_not_hold_up_sigterm(tmp_path):
    with Server(tmp_path) as server:
        for pid in server.child_commands():
            os.kill(pid, signal.SIGSTOP)
        stop_and_leave_nothing(server)
