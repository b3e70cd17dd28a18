"""What a writer is told about an item once it is recorded."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from live.auth.callers import SUBMITTER
from live.errors import Refusal, quoted
from live.ranking.items import Address, Item
from live.ranking.submissions import REFUSALS
from live.service.access import Access
from live.service.backend import Backend
from live.service.catalog import CachedBoard
from live.service.rankings import Ranking
from live.store.keys import shard_of
from live.store.writer import Result
from live.wire import Outcome


def refusal(player: str, result: Result) -> Refusal | None:
    reason = REFUSALS.get(result.status)
    return Refusal(result.status, f"player {quoted(player)} {reason}") if reason else None


async def outcomes(access: Access, answered: Sequence[tuple[Item, Result]]) -> list[Outcome]:
    board, ranked = access.board, not access.sees_copy()
    told: list[Outcome] = []
    unfinished: dict[Address, list[tuple[Outcome, bytes]]] = {}
    for (player, target, _, _, extras), result in answered:
        status: Any = result.status
        outcome = Outcome(status, player)
        if not ranked and access.level == SUBMITTER:  # Only the player may learn of a frozen result.
            outcome.status = "applied" if status == "unchanged" else status
        elif result.member:
            entry, key = board.layout.entry(result.member, result.name), board.rank_key(result.member)
            # A later item of the same flush may have put the player ahead of themself.
            rank = result.ahead + 1 - (b"" < result.latest < key) if ranked else None
            outcome = Outcome(
                status, player, entry.score, entry.at, rank, entry.name, entry.subscores, entry.meta
            )
            if ranked and target.shown and len(access.known.shards) > 1:
                unfinished.setdefault(target.shown, []).append((outcome, key))
        if extras and "log" in extras and status != "duplicate":
            outcome.log_id = extras["log"][0]
        told.append(outcome)
    for address, waiting in unfinished.items():
        await access.backend.catalog.use(
            board.name, partial(_add_other_shards, access.backend, address, waiting)
        )
    return told


async def _add_other_shards(
    backend: Backend, address: Address, waiting: list[tuple[Outcome, bytes]], known: CachedBoard
) -> None:
    ranking = Ranking(backend, known, known.board.calendar.named(address.period), address)
    _, counts = await ranking.counts([key for _, key in waiting])
    for (outcome, _), ahead in zip(waiting, counts):
        outcome.rank = (outcome.rank or 0) + sum(ahead) - ahead[shard_of(outcome.player.encode(), len(ahead))]
