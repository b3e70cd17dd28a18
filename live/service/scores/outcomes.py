"""What a writer is told about a score once it is recorded."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec import Struct

from live.auth.callers import SUBMITTER
from live.errors import Refusal, quoted
from live.ranking import leagues
from live.ranking.addresses import Address
from live.ranking.attempts import replay_key
from live.ranking.commands import Manner, Result, Score
from live.ranking.scores import from_units
from live.ranking.submissions import REFUSALS
from live.record.by_player import held
from live.service.current.access import Access
from live.service.current.revision import Revision
from live.service.leagues import seating
from live.service.reads.opening import open_ranking
from live.service.reads.rankings import Found, estimated
from live.wire import Outcome, Previous


class Answered(Struct, gc=False):
    manner: Manner
    score: Score
    result: Result


class _ShardRank(NamedTuple):
    """A rank that counts only the player's own shard so far."""

    holder: Outcome | Previous
    row: Found


def refusal(player: str, status: str) -> Refusal | None:
    reason = REFUSALS.get(status)
    return Refusal(status, f"player {quoted(player)} {reason}") if reason else None


async def outcomes(access: Access, answered: Sequence[Answered]) -> list[Outcome]:
    """Ranks and leagues are left out for those from whom a freeze hides results."""
    board, ranked = access.board, not access.sees_copy()
    told = [_outcome(access, each, ranked) for each in answered]
    use = access.backend.catalog.use
    if ranked and (board.generation.shards > 1 or board.generation.exact_top):
        for address, ranks in _shard_ranks(answered, told).items():
            await use(board.name, partial(_add_other_shards, address, ranks), trust_cache=True)
    if ranked and board.has_league:
        for period, own in _add_cohorts(access, answered, told).items():
            await use(board.name, partial(_read_cohorts, access, period, own), trust_cache=True)
    duplicates = {}
    for each, outcome in zip(answered, told):
        if outcome.status == "duplicate" and each.score.id and each.score.extras.hold:
            duplicates[each.score.id] = outcome
    if duplicates:
        await use(board.name, partial(_mark_held, duplicates), trust_cache=True)
    return told


def _outcome(access: Access, answered: Answered, ranked: bool) -> Outcome:
    score, result = answered.score, answered.result
    board = access.board.during(answered.manner.shown)
    status: Any = result.status
    if not ranked and access.level == SUBMITTER:  # Only the player may learn of a frozen result.
        outcome = Outcome("applied" if status == "unchanged" else status, score.player)
    elif not result.rung:
        outcome = Outcome(status, score.player)
    else:
        layout = board.layout
        entry = layout.entry(result.rung, result.name)
        outcome = Outcome(
            status, score.player, entry.score, entry.at, None, entry.name, entry.subscores, entry.meta
        )
        if ranked:
            outcome.rank = _rank(board.rank_key(result.rung), result.ahead, result.latest)
        if result.before and not answered.manner.sets and status in ("applied", "unchanged"):
            outcome.previous = Previous(from_units(layout.units(result.before), layout.decimals))
            if ranked:
                outcome.previous.rank = _rank(
                    board.rank_key(result.before), result.ahead_of_before, result.latest
                )
    takes_replay = board.rules.replays and not answered.manner.sets
    if takes_replay and (at := _time_of_attempt(access, answered, outcome)):
        outcome.replay_key = replay_key(at)
    if refused := score.extras.refused_name or ("" if result.name else score.extras.refused_default):
        outcome.warning = access.revision.name_rule.refusal(refused, board.name).problem()
    if score.extras.line and status != "duplicate":
        outcome.log_id = score.extras.line.id
    return outcome


def _time_of_attempt(access: Access, answered: Answered, outcome: Outcome) -> int | None:
    """None if it has made no entry. A duplicate has the time of its first try, where the entry shows that."""
    score, rung, layout = answered.score, answered.result.rung, access.board.layout
    if outcome.status != "duplicate" or score.extras.timed:
        return None if outcome.status == "unchanged" else score.at
    is_shown = outcome.score is not None and layout.values(rung) == [score.score, *score.extras.subscores]
    return layout.time(rung) if is_shown else None


def _rank(key: bytes, ahead: int, latest: bytes) -> int:
    """The player's latest rung may be one of those ahead. In the tail of a banded shard the rank is 0."""
    return ahead + 1 - (b"" < latest < key) if ahead >= 0 else 0


def _shard_ranks(answered: Sequence[Answered], told: Sequence[Outcome]) -> dict[Address, list[_ShardRank]]:
    ranks = defaultdict(list)
    for each, outcome in zip(answered, told):
        for holder, rung in (outcome, each.result.rung), (outcome.previous, each.result.before):
            if holder and holder.rank is not None:
                address = Address(each.manner.shown, each.manner.group)
                ranks[address].append(_ShardRank(holder, Found(rung, b"", holder.rank)))
    return ranks


async def _add_other_shards(address: Address, waiting: list[_ShardRank], revision: Revision) -> None:
    ranking = open_ranking(revision, revision.board.calendar.named(address.period), address)
    _, rows = await ranking.across_shards([rank.row for rank in waiting])
    for (holder, _), row in zip(waiting, rows):
        holder.rank = row.rank
        estimated(holder, ranking.estimate_of(row))


def _add_cohorts(
    access: Access, answered: Sequence[Answered], told: Sequence[Outcome]
) -> dict[str, list[Outcome]]:
    """Returns, by period, those whose place in the league the write could not tell."""
    unknown = defaultdict(list)
    for each, outcome in zip(answered, told):
        played = each.manner.league_period
        # On several shards a cohort may be spread over them, and the write has counted only its own.
        if played and each.result.cohort and access.board.generation.shards == 1:
            cohort, ahead, result = each.result.cohort
            zones = leagues.Zones(access.board.during(played.period), cohort.decode())
            outcome.league = zones.standing(result, ahead + 1)
        elif played:
            unknown[played.period].append(outcome)
    return unknown


async def _read_cohorts(access: Access, period: str, told: list[Outcome], revision: Revision) -> None:
    if revision.board.has_league and not Access(access.caller, revision).sees_copy():
        players = {outcome.player for outcome in told}
        found = await seating.standings(
            revision, revision.board.calendar.named(period), players, public=False
        )
        for outcome in told:
            outcome.league = found.get(outcome.player)


async def _mark_held(duplicates: dict[bytes, Outcome], revision: Revision) -> None:
    players = {outcome.player for outcome in duplicates.values()}
    waiting = await revision.recorded(held.by_digest, revision.board.id, players)
    for digest in waiting.keys() & duplicates.keys():
        duplicates[digest].held = True
        if revision.board.rules.replays:
            duplicates[digest].replay_key = replay_key(waiting[digest].at)
