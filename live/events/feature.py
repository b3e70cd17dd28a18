"""How events meet the core."""

import asyncio
import time
from collections.abc import Sequence

from live.errors import Unavailable
from live.events.dispatching import Dispatcher
from live.events.tables import unnaming, webhook_rows
from live.events.tables.notes import EventNotes
from live.events.webhooks.delivering import FRESH_FOR
from live.ranking.board import Board
from live.service.backend import Backend
from live.service.current.revision import Revision
from live.service.features import Feature


class Events(Feature):
    notes = EventNotes
    duty = Dispatcher

    async def before_deleting(self, revision: Revision) -> None:
        await revision.backend.record.write(webhook_rows.delete_of_hosts, revision.board.name)

    async def after_erasing(
        self, backend: Backend, player: str, boards: Sequence[Board], deadline: float
    ) -> None:
        while await backend.record.read(unnaming.is_under_way, player):
            if time.monotonic() > deadline:
                raise Unavailable(
                    "The player is erased, but some of their events have yet to be made anonymous"
                )
            await asyncio.sleep(0.1)
        if await backend.record.read(webhook_rows.any_waiting):
            await asyncio.sleep(FRESH_FOR)
