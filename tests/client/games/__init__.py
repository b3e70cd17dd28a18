"""One small game for each client, so that the same tests can play all three.

A game reads one JSON command a line and answers with `{"answer": …}` or `{"refusal": code}`. Meanwhile it
writes `{"view": …}`, `{"error": code}` and `{"settled": …}` as its callbacks are called. A view and an
error come with the `handle` that their `watch` command gave, which is 0 by default.
"""

import asyncio
import atexit
import json
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import suppress
from decimal import Decimal
from functools import cache
from pathlib import Path

from live.client.codec import encode
from tests.support.waiting import until

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
TIMEOUT = 40
LONGEST_LINE = 2**24
NEWTONSOFT = Path("/usr/lib/cli/Newtonsoft.Json-5.0/Newtonsoft.Json.dll")


class Refused(Exception):
    """The client raised its error, with this code."""


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_typescript(project):
    """Packs the npm package, installs it in a strict TypeScript project, and compiles the game there."""
    copy = project / "checkout"  # Packing writes to the package's folder, which parallel tests would share.
    shutil.copytree(ROOT / "clients/js", copy / "clients/js")
    (copy / "static").mkdir()
    for file in ("static/client.js", "LICENSE"):
        shutil.copy(ROOT / file, copy / file)
    offline = ["--offline", "--no-audit", "--no-update-notifier", "--silent"]
    packed = run("npm", "pack", *offline, "--pack-destination", project, cwd=copy / "clients/js").strip()
    (project / "package.json").write_text('{"type": "module"}')
    run("npm", "install", *offline, f"./{packed}", cwd=project)
    sources = [shutil.copy(source, project) for source in HERE.glob("*.ts")]
    options = ["--strict", "--module", "nodenext", "--target", "es2022", "--types", "node"]
    types = ["--typeRoots", ROOT / "node_modules/@types"]
    run(ROOT / "node_modules/.bin/tsc", *options, *types, *sources, cwd=project)
    return project


def build_csharp(folder):
    """Compiles the Unity package as a library of its own, and the game against that."""
    assert NEWTONSOFT.exists(), "install Debian's libnewtonsoft-json5.0-cil"
    shutil.copy(NEWTONSOFT, folder)
    # Mono has no reference assemblies for .NET Standard 2.0. Those of Framework 4.6.1 are the nearest.
    compiler = ["mcs", "-sdk:4.6.1", "-warnaserror", "-langversion:7", f"-r:{NEWTONSOFT.name}"]
    package = (ROOT / "clients/unity/Runtime").glob("*.cs")
    run(*compiler, "-r:System.Net.Http", "-target:library", "-out:Live.dll", *package, cwd=folder)
    run(*compiler, "-r:Live.dll", "-out:Game.exe", HERE / "Game.cs", cwd=folder)
    return folder


def _build_folder():
    folder = tempfile.mkdtemp(prefix="live-game-")
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


def python():
    return [sys.executable, HERE / "game.py"]


@cache
def node():
    # Node 20 keeps its WebSocket behind this flag, which later versions accept and do not need.
    flags = ["--no-warnings", "--experimental-websocket"]
    return ["node", *flags, build_typescript(_build_folder()) / "in-node.js"]


@cache
def mono():
    return ["mono", build_csharp(_build_folder()) / "Game.exe"]


class Game:
    @classmethod
    async def start(cls, program, folder):
        """`program` is what `python`, `node` or `mono` returns."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "limit": LONGEST_LINE}
        return cls(await asyncio.create_subprocess_exec(*program, folder, **pipes))

    def __init__(self, process):
        self.views = {}
        self.errors = defaultdict(list)
        self.settled = []
        self._process = process
        self._answers = asyncio.Queue()
        self._listening = asyncio.create_task(self._listen())

    async def __call__(self, command, **arguments):
        self._process.stdin.write(encode({"do": command, **arguments}) + b"\n")
        answer = await asyncio.wait_for(self._answers.get(), TIMEOUT)
        if "refusal" in answer:
            raise Refused(answer["refusal"])
        assert "answer" in answer, "the game has crashed"
        return answer["answer"]

    @property
    def running(self):
        return not self._listening.done()

    async def sees(self, **expected):
        """Waits until the latest view has these fields, and shows the difference if it never does."""

        def seen():
            return {field: self.views.get(0, {}).get(field) for field in expected}

        with suppress(TimeoutError):
            await until(lambda: seen() == expected, TIMEOUT)
        assert seen() == expected

    async def has_settled(self, count):
        await until(lambda: len(self.settled) >= count, TIMEOUT)
        return self.settled

    async def quit(self):
        """Ends its input, upon which it closes its client and should be free to exit."""
        self._process.stdin.close()
        assert await asyncio.wait_for(self._process.wait(), TIMEOUT) == 0

    async def kill(self):
        with suppress(ProcessLookupError):
            self._process.kill()
        await asyncio.wait_for(asyncio.gather(self._listening, self._process.wait()), TIMEOUT)
        self._process.stdin.close()

    async def _listen(self):
        async for line in self._process.stdout:
            said = json.loads(line, parse_float=Decimal)
            if "view" in said:
                self.views[said["handle"]] = said["view"]
            elif "error" in said:
                self.errors[said["handle"]].append(said["error"])
            elif "settled" in said:
                self.settled.append(said["settled"])
            else:
                self._answers.put_nowait(said)
        self._answers.put_nowait({})
