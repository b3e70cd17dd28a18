"""What the operations tests do again and again."""

import json
import socket
import ssl
import subprocess
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.support.process import Process, free_port, running
from tests.support.server import LIVE, environment
from tests.support.waiting import wait_until

ROOT = Path(__file__).parents[2]


class TlsProxy(Process):
    """A program in front of live, which the helpers here can call as they would a server."""

    def __init__(self, log_file, command, tls, key, **popen_options):
        self.port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.ws_url = f"wss://127.0.0.1:{self.port}/v1/ws"
        self.trust = ssl.create_default_context(cafile=tls / "cert.pem")
        self.key = key
        super().__init__(log_file, command, **popen_options)

    def ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def client(self, kind=httpx.AsyncClient):
        headers = {"Authorization": f"Bearer {self.key}"}
        return kind(base_url=self.url, verify=self.trust, timeout=30, trust_env=False, headers=headers)


def rewritten(file, changes):
    """A file's text with some of it replaced, such as the addresses in a configuration."""
    text = file.read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    return text


def live(*args, env=None):
    """Runs the command to its end."""
    command = [LIVE, *map(str, args)]
    return subprocess.run(command, env=environment(env), capture_output=True, text=True, timeout=90)


def error_of(result):
    """The message of a command that failed as it should: in one line, with no traceback."""
    assert result.returncode == 1, result
    assert "Traceback" not in result.stderr, result.stderr
    [message] = [line for line in result.stderr.splitlines() if line.startswith("Error: ")]
    return message


def refusal_to_serve(data_dir, *args, env=None):
    return error_of(live("serve", "--data-dir", data_dir, "--port", free_port(), *args, env=env))


def call(server, method, path, **options):
    """The answer to a request with the admin key, once it is anything but 503."""
    with server.client(httpx.Client) as client:

        def attempt():
            response = client.request(method, path, **options)
            return response.status_code != 503 and response

        return wait_until(attempt, timeout=60).raise_for_status()


def submit(server, board="arena", **scores):
    call(server, "PUT", f"/v1/boards/{board}", json={"public": True})
    submissions = [{"player": player, "score": score} for player, score in scores.items()]
    call(server, "POST", f"/v1/boards/{board}/scores", json=submissions)


def top(server, board="arena"):
    entries = call(server, "GET", f"/v1/boards/{board}/top").json()["entries"]
    return [(entry["player"], entry["score"]) for entry in entries]


def metrics(server):
    """Each sample's value by its name, added up over its labels."""
    values = {}
    for family in text_string_to_metric_families(call(server, "GET", "/metrics").text):
        for sample in family.samples:
            values[sample.name] = values.get(sample.name, 0) + sample.value
    return values


def log_entries(process):
    return [json.loads(line) for line in process.log.splitlines() if line.startswith("{")]


def banner(server):
    wait_until(lambda: '"score": 120' in server.log)
    return server.log[server.log.index("live is ready") :]


def wait_gone(pids):
    assert pids
    wait_until(lambda: not set(pids) & running().keys())
