"""A child process that is restarted when it dies, and that never outlives this process.

A child's stdin is a pipe, its lifeline, whose other end only this process holds. However this
process ends, the child reads the end of that pipe, and exits.
"""

import asyncio
import logging
import os
import signal
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

logger = logging.getLogger(__name__)

FIRST_PAUSE = 0.1
LONGEST_PAUSE = 5.0
HEALTHY_AFTER = 3.0
LIFELINE_GRACE = 1.0
"""Seconds that a child with no `drain` has to exit once its lifeline is cut."""


class Child:
    def __init__(
        self,
        role: str,
        command: Sequence[str],
        *,
        drain: float = 0,
        on_exit: Callable[[int], None] = lambda status: None,
        **popen_options: Any,
    ) -> None:
        """With `drain`, the child is stopped by SIGTERM and has that many seconds to finish."""
        self.role = role
        self.exits = 0
        self.may_exit = False
        """Once this is set, an exit is no fault, and the child is not restarted."""
        self._command = command
        self._drain = drain
        self._on_exit = on_exit
        self._popen_options = popen_options
        self._message = b""
        self._lifeline: int | None = None

    def tell(self, line: bytes) -> None:
        """Sends a line to the child, and to each one that replaces it."""
        self._message = line + b"\n"
        if self._lifeline is not None:
            os.write(self._lifeline, self._message)

    async def run(self) -> None:
        """Keeps the child running. Cancelling stops it."""
        pause = FIRST_PAUSE
        while not self.may_exit:
            started = time.monotonic()
            try:
                await self._run_once()
            except OSError as error:
                logger.error("cannot start a child", extra={"role": self.role, "error": error})
            self.exits += 1
            healthy = time.monotonic() - started > HEALTHY_AFTER
            pause = FIRST_PAUSE if healthy else min(2 * pause, LONGEST_PAUSE)
            await asyncio.sleep(pause)

    async def _run_once(self) -> None:
        stdin, self._lifeline = os.pipe()
        process = None
        try:
            os.write(self._lifeline, self._message)
            process = await asyncio.create_subprocess_exec(*self._command, stdin=stdin, **self._popen_options)
            status = await process.wait()
            if not self.may_exit:
                told = {"role": self.role, "child": process.pid, "status": status}
                logger.error("a child exited and will be restarted", extra=told)
        finally:
            if process and self._drain:
                _send(process, signal.SIGTERM)
                await _exit_of(process, self._drain)
            os.close(stdin)
            os.close(self._lifeline)
            self._lifeline = None
            if process:
                await _exit_of(process, 0 if self._drain else LIFELINE_GRACE)
                _send(process, signal.SIGKILL)
                self._on_exit(await process.wait())


def _send(process: asyncio.subprocess.Process, number: signal.Signals) -> None:
    # Not `send_signal`, which may reap the child behind the back of asyncio's watcher.
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.kill(process.pid, number)


async def _exit_of(process: asyncio.subprocess.Process, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await process.wait()


@asynccontextmanager
async def running(*children: Child) -> AsyncIterator[None]:
    """Runs the children for the length of the block, then stops them all at once."""
    tasks = [asyncio.create_task(child.run()) for child in children]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def until_signalled(work: Coroutine[Any, Any, None]) -> None:
    """Runs `work`, and cancels it at the first SIGTERM or SIGINT. Later ones leave it to finish."""
    task = asyncio.create_task(work)

    def stop() -> None:
        if not task.cancelling():
            logger.info("stopping")
            task.cancel()

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop)
    with suppress(asyncio.CancelledError):
        await task
