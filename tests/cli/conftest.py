import json
import shlex
import subprocess
from decimal import Decimal

import httpx
import pytest
from typer.testing import CliRunner

from live.cli.main import app
from tests.support.server import LIVE, environment


class Cli:
    """The `live` command, pointed at one server."""

    def __init__(self, server):
        self.env = {"LIVE_URL": server.url, "LIVE_DATA_DIR": str(server.data_dir), "LIVE_API_KEY": ""}

    def run(self, command, status, input=None, **env):
        result = CliRunner().invoke(app, shlex.split(command), input, self.env | env, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def __call__(self, command, **options):
        return self.run(command, 0, **options).stdout

    def fails(self, command, **options):
        return self.run(command, 1, **options).stderr

    def start(self, command, **options):
        """As a process of its own, for what needs real pipes, signals or a terminal."""
        return subprocess.Popen([LIVE, *shlex.split(command)], env=environment(self.env), **options)

    def entries(self, board, options=""):
        return json.loads(self(f"top {board} -n 1000 --json {options}"), parse_float=Decimal)["entries"]

    def scores(self, board, options=""):
        return [(entry["player"], entry["score"]) for entry in self.entries(board, options)]


@pytest.fixture
def live(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Cli(server)


@pytest.fixture
def http(server):
    with server.client(httpx.Client) as client:
        yield client
