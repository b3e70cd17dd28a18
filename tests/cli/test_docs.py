"""The examples in the manual, run as they stand."""

import ast
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.server import LIVE, Server, environment

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The examples rename a player for every board, so they do not share the other tests' server."""
    with Server(tmp_path_factory.mktemp("examples")) as server:
        yield server


def examples(page, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(), re.S | re.M))


def test_the_command_line_examples_run(live):
    env = environment(live.env | {"PATH": f"{LIVE.parent}{os.pathsep}{os.environ['PATH']}"})
    script = examples("cli.md", "sh")
    subprocess.run(["bash", "-e", "-o", "pipefail", "-c", script], env=env, check=True, timeout=180)
    assert [player for player, _ in live.scores("monza")] == ["Cy", "ada", "bo", "Di"]


async def test_the_python_examples_print_what_they_say(server, board, monkeypatch, capsys):
    monkeypatch.setenv("LIVE_API_KEY", server.key)
    code = examples("python-client.md", "python").replace("http://127.0.0.1:8000", server.url)
    await eval(compile(code.replace("arena", board), "examples", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.*)", code)
