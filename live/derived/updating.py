"""The recorder's work on derived boards."""

import asyncio
from collections.abc import Callable

from live.service.backend import Backend


class Updater:
    def __init__(self, backend: Backend, complain: Callable[[Exception], None]) -> None:
        self.wanted = asyncio.Event()
        """Set when there is work that should not wait for the next look."""

    async def look(self, share: range) -> None:
        """Called every two seconds, and when `wanted` is set.
        `share` is of the places that boards hash to."""
