"""What `live serve` prints once it is ready."""

import asyncio
import json
import os
import shlex
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

WEEK = 7 * 86400

# Not `live.client`, whose imports would slow every start. Our own address needs no proxy.
_opener = build_opener(ProxyHandler({}))


def _ask(request: Request, timeout: float) -> Any:
    with _opener.open(request, timeout=timeout) as response:
        return json.load(response)


async def wait_until_ready(url: str) -> None:
    while True:
        with suppress(OSError, HTTPException):
            await asyncio.to_thread(_ask, Request(f"{url}/readyz"), timeout=2)
            return
        await asyncio.sleep(0.05)


async def host_link(url: str, public_url: str, key: str) -> str:
    """Opens the console signed in. The token has a name so that the console can list and revoke it."""
    claims = {"role": "host", "boards": ["*"], "ttl": WEEK, "name": "Host"}
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    request = Request(f"{url}/v1/tokens", json.dumps(claims).encode(), headers)
    answer = await asyncio.to_thread(_ask, request, timeout=30)
    return f"{public_url}/host#token={answer['token']}"


def text(url: str, links: dict[str, str], key_file: Path) -> str:
    """The commands fetch the key as they run, since this output often ends up in a log."""
    key = "$LIVE_API_KEY" if os.environ.get("LIVE_API_KEY") else f"$(cat {shlex.quote(str(key_file))})"
    curl = f'curl -H "Authorization: Bearer {key}"'
    board = f"{url}/v1/boards/hello"
    lines = [
        "live is ready.",
        "",
        *(f"  {label:<14}{link}" for label, link in links.items()),
        "",
        "Make a public board, then send it a score:",
        "",
        f"""  {curl} -X PUT {shlex.quote(board)} -d '{{"public": true}}'""",
        f"""  {curl} {shlex.quote(board + "/scores")} -d '{{"player": "ada", "score": 120}}'""",
    ]
    return "\n".join(["", *lines, ""])
