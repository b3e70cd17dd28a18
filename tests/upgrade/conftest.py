import subprocess
from pathlib import Path

import pytest

RELEASED = "32a4584"


@pytest.fixture(scope="package")
def released(tmp_path_factory):
    """A folder with the released version's source."""
    folder = tmp_path_factory.mktemp("released")
    archive = subprocess.run(["git", "archive", RELEASED], cwd=Path(__file__).parents[2], capture_output=True)
    assert archive.returncode == 0, f"commit {RELEASED} is needed: fetch the whole history. {archive.stderr}"
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder
