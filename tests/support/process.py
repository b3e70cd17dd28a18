"""A program that a test runs, with its output in a file, and the port it listens on."""

import contextlib
import os
import random
import signal
import socket
import subprocess
from pathlib import Path

from tests.support.waiting import wait_until


def free_port():
    """A TCP port that stays ours while nothing listens on it, so that a server can come back to it.

    It lies below the range of outgoing connections, and its UDP twin stays bound until this
    process ends, which tells other test processes to pick another.
    """
    while True:
        address = ("127.0.0.1", random.SystemRandom().randrange(15_000, 32_000))
        with (
            socket.socket() as tcp,
            socket.socket(type=socket.SOCK_DGRAM) as claim,
            contextlib.suppress(OSError),
        ):
            claim.bind(address)
            tcp.bind(address)
            claim.detach()
            return address[1]


def running():
    """`{pid: (parent's pid, command line)}` of every process that has not ended."""
    table = subprocess.check_output(["ps", "-Aww", "-o", "pid=,ppid=,stat=,args="], errors="replace")
    rows = (line.split(None, 3) for line in table.splitlines())
    return {int(row[0]): (int(row[1]), row[-1]) for row in rows if not row[2].startswith("Z")}


class Process:
    """Runs `command` in a process group of its own. Subclasses say when it is `ready`."""

    stop_signal = signal.SIGTERM

    def __init__(self, log_file, command, **popen_options):
        self.log_file = Path(log_file)
        self.command = [str(part) for part in command]
        self.popen_options = popen_options
        self.process = None
        self.log_file.parent.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        return self.start()

    def __exit__(self, error_type, *_):
        self.stop()
        if error_type:
            print(f"--- {self.log_file}\n{self.log[-5000:]}")

    @property
    def pid(self):
        return self.process.pid

    @property
    def alive(self):
        return self.process is not None and self.process.poll() is None

    @property
    def log(self):
        """All that it has printed, over every start."""
        return self.log_file.read_text(errors="replace")

    def ready(self):
        return True

    def start(self, wait=True):
        assert not self.alive, "already running"
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self.popen_options,
            )
        if wait:
            self.wait_ready()
        return self

    def wait_ready(self):
        try:
            wait_until(lambda: not self.alive or self.ready(), timeout=90)
            assert self.alive, f"exited with status {self.process.returncode}"
        except BaseException as error:
            self.kill()
            error.add_note(self.log[-5000:])
            raise

    def stop(self):
        """Asks it to stop, and returns its exit status."""
        self.process.send_signal(self.stop_signal)
        try:
            return self.process.wait(30)
        except BaseException:
            self.kill()
            raise

    def kill(self):
        """kill -9 of it and all its children."""
        children = self.child_commands()
        # macOS answers EPERM for a group that holds only zombies.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        for pid in children:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.wait()
        wait_until(lambda: not children.keys() & running().keys())

    def child_commands(self):
        return {pid: command for pid, (parent, command) in running().items() if parent == self.pid}


@contextlib.contextmanager
def stopped(*pids):
    """These processes keep their connections, and do nothing."""
    try:
        _signal(pids, signal.SIGSTOP)
        yield
    finally:
        _signal(pids, signal.SIGCONT)


def _signal(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)
