"""The answers to recent requests that had an idempotency key, so that any worker can give them again.

    live:answer:<digest>    string  empty while the request is being carried out, and then its answer

They are in no partition and not in the record. If Redis loses one, a repeat is carried out anew.
"""

from live.errors import Unavailable
from live.store.connection import Store

KEPT_FOR = 600
LEASE = 3
"""Seconds for which a request counts as under way. Its worker renews that for as long as it lives."""


class KeptAnswer:
    def __init__(self, store: Store, digest: str) -> None:
        self._store = store
        self._key = f"live:answer:{digest}"

    async def claim(self) -> bytes | None:
        """None if the request is now the caller's to carry out. Empty if another is doing that."""
        earlier: bytes | None = await self._send("SET", "", "NX", "GET", "EX", LEASE)
        return earlier

    async def renew(self) -> None:
        await self._send("EXPIRE", LEASE, "GT")

    async def keep(self, answer: bytes) -> None:
        await self._send("SET", answer, "EX", KEPT_FOR)

    async def release(self) -> None:
        await self._send("UNLINK")

    async def _send(self, command: str, *arguments: bytes | str | int) -> bytes | None:
        """A Redis that is full must not stop a host from deleting, so the request goes on without this."""
        try:
            reply: bytes | None = await self._store.command(self._key, command, self._key, *arguments)
        except Unavailable:
            return None
        return reply
