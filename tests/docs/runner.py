"""Runs a page's `sh` blocks in order, as a reader would paste them into one terminal.

A `json` or `text` block that comes straight after one is what it must print. Spaces do not count there,
and `…` stands for anything. A comment on the line above a block changes how it is run:

    <!-- not run: the reason -->
    <!-- eventually -->          it is repeated until it prints what it must
"""

import os
import re
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from tests.support.server import LIVE, environment

ROOT = Path(__file__).parents[2]
ADDRESS = "http://127.0.0.1:8000"
PATIENCE = 30

_STEP = re.compile(
    r"^(?:<!-- (?P<note>[^\n]*) -->\n)?```sh\n(?P<commands>.*?)^```\n"
    r"(?:\n```(?:json|text)\n(?P<output>.*?)^```)?",
    re.DOTALL | re.MULTILINE,
)
# Variables and functions last from block to block. Plain curl would exit with 0 on a refusal.
_SCRIPT = """set -a; . ./.shell; set -e -o pipefail
curl() {{ command curl --silent --show-error --fail-with-body --noproxy '*' "$@"; }}
{commands}
{{ export -p; declare -f; }} > .shell
"""


class Step(NamedTuple):
    note: str
    commands: str
    output: str

    def allows(self, printed):
        parts = "".join((self.output or "…").split()).split("…")
        return re.fullmatch(".*".join(map(re.escape, parts)), "".join(printed.split()))


class Terminal:
    """In `folder`, which is made to look like the one that `server` was started in."""

    def __init__(self, server, folder):
        self.server = server
        self.folder = folder
        (folder / "live-data").symlink_to(server.data_dir)
        (folder / ".shell").touch()

    def follow(self, page, **variables):
        path = f"{LIVE.parent}{os.pathsep}{os.environ['PATH']}"
        env = environment({"PATH": path, "LIVE_URL": self.server.url} | variables)
        steps = [Step(**found.groupdict("")) for found in _STEP.finditer(self.read(page))]
        steps = [step for step in steps if not step.note.startswith("not run:")]
        assert steps, f"{page} has nothing to run"
        for step in steps:
            deadline = time.monotonic() + (PATIENCE if step.note == "eventually" else 0)
            while not step.allows(printed := self._run(step.commands, env)):
                assert time.monotonic() < deadline, f"{step.commands}printed:\n{printed}\nnot:\n{step.output}"

    def read(self, page):
        return (ROOT / page).read_text().replace(ADDRESS, self.server.url)

    def _run(self, commands, env):
        command = ["bash", "-c", _SCRIPT.format(commands=commands)]
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, f"{commands}failed:\n{done.stdout}{done.stderr}"
        return done.stdout + done.stderr
