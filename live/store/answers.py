"""The answers to recent requests that had an idempotency key, so that any worker can give them again.

    live:answer:<digest>    string  empty while the request is under way, then the key of its answer's hash
    live:answers:<0 to 2>   hash    digest → the answer, which is empty until it has come

An answer can name any player, so an erasure drops them all. That is why they lie together, apart from the
notes that their requests are done. The hashes take turns, and each has expired before its turn comes again.

None of this is in a partition or in the record. If Redis loses it, a repeat is carried out anew.
"""

import time
from contextlib import suppress
from enum import Enum, auto

from live.errors import Unavailable
from live.store.connection import Store
from live.store.scripts import Script

KEPT_FOR = 600
LEASE = 3
"""Seconds for which a request counts as under way. Its worker renews that for as long as it lives."""

_HASHES = [f"live:answers:{turn}" for turn in range(3)]
_KEEP = Script("keep_answer")


class Claim(Enum):
    GRANTED = auto()
    """The request is now the caller's to carry out."""
    UNDER_WAY = auto()
    DONE = auto()
    """It was carried out, but its answer is not kept."""


class KeptAnswer:
    """A Redis that is full must not stop a host from deleting, so a request goes on if it cannot be noted."""

    def __init__(self, store: Store, digest: str) -> None:
        self._store = store
        self._digest = digest
        self._key = f"live:answer:{digest}"
        self._hash = _HASHES[int(time.time() // KEPT_FOR) % len(_HASHES)]

    async def claim(self) -> bytes | Claim:
        """Gives the first answer, if there is one."""
        earlier = None
        with suppress(Unavailable):
            earlier = await self._send("SET", self._key, "", "NX", "GET", "EX", LEASE)
            if earlier is None:
                await self._send("HSET", self._hash, self._digest, "")
                await self._send("EXPIRE", self._hash, KEPT_FOR)
        if not earlier:
            return Claim.GRANTED if earlier is None else Claim.UNDER_WAY
        return await self._send("HGET", earlier.decode(), self._digest) or Claim.DONE

    async def renew(self) -> None:
        with suppress(Unavailable):
            await self._send("EXPIRE", self._key, LEASE, "GT")

    async def finish(self, answer: bytes) -> None:
        with suppress(Unavailable):
            await self._store.run(_KEEP, [self._hash], self._digest, answer)
            await self._send("SET", self._key, self._hash, "EX", KEPT_FOR)

    async def release(self) -> None:
        with suppress(Unavailable):
            await self._send("UNLINK", self._key)

    async def _send(self, command: str, key: str, *arguments: str | int) -> bytes | None:
        reply: bytes | None = await self._store.command(key, command, key, *arguments)
        return reply


async def forget_all(store: Store) -> None:
    """Also those of the requests that are being carried out now."""
    for key in _HASHES:
        await store.command(key, "UNLINK", key)
