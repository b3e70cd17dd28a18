"""What `live serve` prints once it is ready."""

import asyncio
import json
import os
import shlex
import time
from contextlib import suppress
from datetime import datetime
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

import jwt

WEEK = 7 * 86400
LEAST_LIFE = 3 * 86400
"""Seconds that a link must have left to be printed again, so that it outlasts a weekend's event."""
_PRINTED = {"role": "host", "boards": ["*"], "name": "Host (printed link)"}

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


async def host_link(url: str, public_url: str, key: str, token_secret: str = "") -> str:
    """Opens the console signed in. One printed link is in force at a time, and the console lists it.

    The server stores no token, so the last start's link can be printed again only by signing it with
    `token_secret`. Otherwise a new link replaces it.
    """

    async def call(method: str, route: str = "", body: object = None) -> Any:
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        data = json.dumps(body).encode() if body else None
        request = Request(f"{url}/v1/tokens{route}", data, headers, method=method)
        return await asyncio.to_thread(_ask, request, timeout=30)

    token = None
    for link in (await call("GET"))["tokens"]:
        if not _PRINTED.items() <= link.items():
            continue
        expires = int(datetime.fromisoformat(link["expires_at"]).timestamp())
        if token_secret and not token and expires > time.time() + LEAST_LIFE:
            token = jwt.encode(_PRINTED | {"exp": expires, "jti": link["id"]}, token_secret, "HS256")
        else:
            await call("DELETE", f"/{link['id']}")
    token = token or (await call("POST", body=_PRINTED | {"ttl": WEEK}))["token"]
    return f"{public_url}/host#token={token}"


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
