"""The lower bounds in pyproject.toml are true: live works on the oldest versions that they allow."""

import subprocess
import sys

import pytest

from tests.ops.helpers import ROOT
from tests.support.server import environment

pytestmark = pytest.mark.outside

# Quick files that between them cover the server, the command line, the client and both kinds of record.
TESTS = [
    "tests/api/test_tokens.py",
    "tests/cli/test_commands.py",
    "tests/client/test_reads.py",
    "tests/hosted/test_archive.py",
    "tests/hosted/test_record.py",
    "tests/importing",
    "tests/ops/test_metrics.py",
    "tests/unit",
]


def test_live_works_on_the_lowest_versions(tmp_path):
    def uv(*arguments):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], cwd=ROOT, check=True)

    python, lowest = tmp_path / "venv/bin/python", tmp_path / "lowest.txt"
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    uv("pip", "compile", "--python", python, "--resolution=lowest-direct", "--extra=kafka", "--no-deps",
       "--output-file", lowest, "pyproject.toml")  # fmt: skip
    uv("pip", "install", "--python", python, "--constraint", lowest, "--editable", ".[dev]")
    # Old libraries warn of one another's newer versions, which harms no user.
    options = ["-x", "-q", "-o", "filterwarnings=default", "-p", "no:cacheprovider"]
    command = [python, "-m", "pytest", *options, "--basetemp", tmp_path / "t", *TESTS]
    subprocess.run(command, cwd=ROOT, env=environment(), check=True)
