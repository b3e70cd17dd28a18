"""What a writer is told about a score once it is recorded."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from live.auth.callers import SUBMITTER
from live.errors import Refusal, quoted
from live.ranking.addresses import Address, shard_of
from live.ranking.commands import Act, Result, Score, Submit
from live.ranking.scores import from_units
from live.ranking.submissions import REFUSALS
from live.record import held
from live.service.access import Access
from live.service.backend import Backend
from live.service.catalog import CachedBoard
from live.service.reads.banded import BandedRanking, open_ranking
from live.service.reads.rankings import estimated
from live.wire import Outcome, Previous


class Answered(NamedTuple):
    command: Score | Act
    result: Result


class _PartRank(NamedTuple):
    """A rank that counts only the player's own shard so far."""

    holder: Outcome | Previous
    player: str
    member: bytes
    leads: bool
    """Whether, on a banded board, it is one of those kept in order."""


def refusal(player: str, status: str) -> Refusal | None:
    reason = REFUSALS.get(status)
    return Refusal(status, f"player {quoted(player)} {reason}") if reason else None


async def outcomes(access: Access, answered: Sequence[Answered]) -> list[Outcome]:
    board, layout, ranked = access.board, access.board.layout, not access.sees_copy()
    told: list[Outcome] = []
    partial_ranks: dict[Address, list[_PartRank]] = {}
    duplicates: dict[bytes, Outcome] = {}
    for command, result in answered:
        status: Any = result.status
        placing, player = result.placing, command.player
        outcome = Outcome(status, player)
        if not ranked and access.level == SUBMITTER:  # Only the player may learn of a frozen result.
            outcome.status = "applied" if status == "unchanged" else status
        elif placing:
            entry = layout.entry(placing.member, placing.name)
            outcome = Outcome(
                status, player, entry.score, entry.at, None, entry.name, entry.subscores, entry.meta
            )
            places: list[tuple[Outcome | Previous, bytes, int]] = [(outcome, placing.member, placing.ahead)]
            if placing.before and type(command) is Submit and status in ("applied", "unchanged"):
                outcome.previous = Previous(from_units(layout.units(placing.before), layout.decimals))
                places.append((outcome.previous, placing.before, placing.ahead_of_before))
            for holder, member, ahead in places if ranked else ():
                key = board.rank_key(member)
                # The player's entry as it stands after the flush may be one of those ahead.
                holder.rank = ahead + 1 - (b"" < placing.latest < key)
                if len(access.known.shards) > 1 or board.generation.exact_top:
                    address = Address(command.shown, getattr(command, "shown_group", ""))
                    partial_ranks.setdefault(address, []).append(
                        _PartRank(holder, player, member, ahead >= 0)
                    )
        if type(command) is Submit:
            if status == "duplicate" and command.id and command.hold:
                duplicates[command.id] = outcome
            elif status != "duplicate" and command.line:
                outcome.log_id = command.line.id
        told.append(outcome)
    for address, waiting in partial_ranks.items():
        await access.backend.catalog.use(
            board.name, partial(_add_other_shards, access.backend, address, waiting)
        )
    if duplicates:
        await access.backend.catalog.use(board.name, partial(_mark_held, access, duplicates))
    return told


async def _add_other_shards(
    backend: Backend, address: Address, waiting: list[_PartRank], known: CachedBoard
) -> None:
    ranking = open_ranking(backend, known, known.board.calendar.named(address.period), address)
    if isinstance(ranking, BandedRanking):
        return await _place_in_bands(ranking, waiting)
    _, counts = await ranking.counts([known.board.rank_key(rank.member) for rank in waiting])
    for rank, ahead in zip(waiting, counts):
        rank.holder.rank = (
            (rank.holder.rank or 0) + sum(ahead) - ahead[shard_of(rank.player.encode(), len(ahead))]
        )


async def _place_in_bands(ranking: BandedRanking, waiting: list[_PartRank]) -> None:
    _, places = await ranking.place([rank.member for rank in waiting], [rank.leads for rank in waiting])
    for rank, place in zip(waiting, places):
        # This is 1 if the player's own entry is ahead of the score that is being placed.
        own_entry = 1 - (rank.holder.rank or 0) if rank.leads else 0
        rank.holder.rank = place - own_entry if isinstance(place, int) else place.rank
        estimated(rank.holder, None if isinstance(place, int) else place)


async def _mark_held(access: Access, duplicates: dict[bytes, Outcome], known: CachedBoard) -> None:
    players = {outcome.player for outcome in duplicates.values()}
    waiting = await Access(access.backend, access.caller, known).recorded(
        held.digests, known.board.id, players
    )
    for digest in waiting & duplicates.keys():
        duplicates[digest].held = True
