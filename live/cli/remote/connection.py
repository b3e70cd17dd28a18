"""Runs a command's work against the server, and turns a refusal into a line of text."""

import asyncio
import io
import ipaddress
import os
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from live.cli.remote.text import printable
from live.client import Client, LiveError
from live.errors import Invalid, Refusal

T = TypeVar("T")


def find_key(url: str, data_dir: Path) -> str | None:
    """The key in the data dir belongs to the server on this machine, so it is sent nowhere else."""
    if key := os.environ.get("LIVE_API_KEY", "").strip():
        return key
    file = data_dir / "api-key"
    return file.read_text().strip() if _is_loopback(urlsplit(url).hostname or "") and file.exists() else None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def run(url: str, data_dir: Path, work: Callable[[Client], Awaitable[T]], retry_for: float = 3) -> T:
    if isinstance(
        sys.stdout, io.TextIOWrapper
    ):  # A name that the locale cannot spell must not end a command.
        sys.stdout.reconfigure(errors="backslashreplace")
    with explained():
        return asyncio.run(connected(url, data_dir, work, retry_for))


async def connected(
    url: str, data_dir: Path, work: Callable[[Client], Awaitable[T]], retry_for: float = 3
) -> T:
    try:
        client = Client(url, find_key(url, data_dir), retry_for=retry_for)
    except ValueError as error:
        raise Invalid(str(error)) from None
    async with client:
        try:
            return await work(client)
        except LiveError as error:
            if not client.token and error.code in ("unauthorized", "unknown_board"):
                error.message += (
                    "\nNo key was sent: set LIVE_API_KEY, or --data-dir for a server on this machine."
                )
            raise


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # Typer ends quietly, as `| head` expects.
    except (LiveError, Refusal, OSError) as error:
        message = _plainly(error) if isinstance(error, OSError) else error.message
        print(*map(printable, f"Error: {message}".split("\n")), sep="\n", file=sys.stderr)
        sys.exit(1)


def _plainly(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else str(error)
