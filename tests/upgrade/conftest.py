import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.server import Server
from tests.support.services import Redis

RELEASES = {"0.1": "32a4584", "0.2": "f41340e"}


@pytest.fixture(params=["sqlite", "postgres"])
def env(request, tmp_path):
    """SQLite and the private Redis; or PostgreSQL and a Redis that keeps its keys through the upgrade."""
    with ExitStack() as stack:
        env = {"LIVE_ARCHIVE_AFTER": 1}
        if request.param == "postgres":
            env["DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
            env["REDIS_URL"] = stack.enter_context(Redis(tmp_path / "redis")).url
        yield env


@pytest.fixture
def released(tmp_path, env):
    """Gives the server of a released version, on the data that `Server(tmp_path, env=env)` will open."""

    def released(version):
        commit, folder = RELEASES[version], tmp_path / "released"
        folder.mkdir()
        archive = subprocess.run(
            ["git", "archive", commit], cwd=Path(__file__).parents[2], capture_output=True
        )
        assert archive.returncode == 0, (
            f"commit {commit} is needed: fetch the whole history. {archive.stderr}"
        )
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)

        old, python = Server(tmp_path, env=env | {"PYTHONPATH": folder}), [sys.executable, "-P", "-c"]
        source = subprocess.check_output(
            [*python, "import live; print(live.__file__)"], env=old.env, text=True
        )
        assert source.startswith(str(folder))
        old.command[:1] = [*python, "from live.cli.main import main; main()"]
        return old

    return released
