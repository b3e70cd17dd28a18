"""What the server has now."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable
from typing import TypeVar

import msgspec

from live import codec
from live.cli.remote.applying.settings import DEFAULTS, Change, Settings, Table
from live.cli.remote.rules import families, fields_of
from live.client import Client, LiveError
from live.client.transport import family_path
from live.ranking import patterns
from live.wire import Rules

T = TypeVar("T")
R = TypeVar("R")

_REQUESTS_AT_ONCE = 32


async def for_each(items: Iterable[T], ask: Callable[[T], Awaitable[R]]) -> list[R]:
    """Several at a time. The first error ends the rest."""
    turns = asyncio.Semaphore(_REQUESTS_AT_ONCE)

    async def in_turn(item: T) -> R:
        async with turns:
            return await ask(item)

    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(in_turn(item)) for item in items]
    except* LiveError as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


async def boards(client: Client, with_logos: Collection[str] = ()) -> dict[str, Settings]:
    """Families too. Lists leave logos out, so only those that `with_logos` reach have theirs."""
    listed = [*await families(client), *msgspec.to_builtins(await client.boards())]
    found: dict[str, Table] = {fields["board"]: fields for fields in listed}
    names = [name for name in found if patterns.reach(with_logos, name)]
    found.update(zip(names, await for_each(names, lambda name: fields_of(client, name))))
    return {name: _settings(fields) for name, fields in found.items()}


def _settings(fields: Table) -> Settings:
    rules = codec.convert(codec.tidy({field: fields.get(field) for field in DEFAULTS}), Rules)
    return Settings(rules, fields.get("most")).without_past_freeze()


async def put(client: Client, change: Change, partial: bool, check: bool = False) -> None:
    """With `check`, as a dry run."""
    query = {"check": check, "carry": bool(change.along), "partial": partial}
    if any(query.values()):
        await client.request("PUT", family_path(change.name), change.patch, **query)
    else:  # This one is tried again if the server is busy.
        await client.put_board(change.name, **change.patch)


async def webhooks(client: Client) -> dict[str, Table]:
    return {one["name"]: one for one in (await client.request("GET", "/v1/webhooks"))["webhooks"]}
