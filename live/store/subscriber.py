"""Sharded pub/sub, with one link for each node. A listener is told when it may have missed something."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from redis.exceptions import RedisError

from live.errors import Unavailable
from live.store.connection import Node, Store
from live.store.link import Link


class Subscription(NamedTuple):
    on_message: Callable[[bytes], None]
    on_loss: Callable[[], None]
    link: Link


class Subscriber:
    """Each channel has at most one listener."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._links: dict[Node, Link] = {}
        self._subscriptions: dict[bytes, Subscription] = {}

    async def subscribe(
        self, channel: str, on_message: Callable[[bytes], None], on_loss: Callable[[], None]
    ) -> None:
        """Return once Redis has confirmed it. After `on_loss` the subscription is over."""
        node = await self._store.node(channel)
        link = self._links.get(node)
        if link is None or not link.alive:
            link = self._links[node] = self._store.link(node, self._deliver)
            link.task.add_done_callback(partial(self._lost, link))
        self._subscriptions[channel.encode()] = Subscription(on_message, on_loss, link)
        try:
            await link.send("SSUBSCRIBE", channel)
        except RedisError as error:
            self._subscriptions.pop(channel.encode(), None)
            with suppress(Unavailable):
                await self._store.look_again()
            raise Unavailable(f"Redis cannot be reached: {error}") from None

    def unsubscribe(self, channel: str) -> None:
        subscription = self._subscriptions.pop(channel.encode(), None)
        if subscription and subscription.link.alive:
            subscription.link.tell("SUNSUBSCRIBE", channel)

    def distrust(self, channel: str) -> None:
        """Give up the link of a channel that has gone quiet while it should not have."""
        subscription = self._subscriptions.get(channel.encode())
        if subscription:
            subscription.link.drop()

    def _deliver(self, channel: bytes, message: bytes) -> None:
        subscription = self._subscriptions.get(channel)
        if subscription:
            subscription.on_message(message)

    def _lost(self, link: Link, _: asyncio.Task[None]) -> None:
        for channel, subscription in list(self._subscriptions.items()):
            if subscription.link is link:
                del self._subscriptions[channel]
                subscription.on_loss()
