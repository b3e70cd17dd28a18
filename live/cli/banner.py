"""What `live serve` prints once it is ready."""

import asyncio
import os
import shlex
from contextlib import suppress
from pathlib import Path

import aiohttp

WEEK = 7 * 86400


async def wait_until_ready(url: str) -> None:
    async with aiohttp.ClientSession() as session:
        while True:
            with suppress(aiohttp.ClientError, TimeoutError):
                async with session.get(f"{url}/readyz") as response:
                    if response.ok:
                        return
            await asyncio.sleep(0.05)


async def host_link(url: str, public_url: str, key: str) -> str:
    """Opens the console signed in. The token has a name so that the console can list and revoke it."""
    claims = {"role": "host", "boards": ["*"], "ttl": WEEK, "name": "Host"}
    headers = {"Authorization": f"Bearer {key}"}
    async with aiohttp.request("POST", f"{url}/v1/tokens", json=claims, headers=headers) as response:
        response.raise_for_status()
        return f"{public_url}/host#token={(await response.json())['token']}"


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
