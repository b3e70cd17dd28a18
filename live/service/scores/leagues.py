"""Adds to the outcomes of scores where each leaves its player in the league."""

from collections import defaultdict
from collections.abc import Sequence

from live.ranking import leagues
from live.ranking.commands import Score
from live.service import seating
from live.service.access import Access
from live.service.catalog import CachedBoard
from live.service.scores.outcomes import Answered
from live.wire import Outcome


async def add_leagues(access: Access, answered: Sequence[Answered], told: Sequence[Outcome]) -> None:
    """Like a rank, it is left out for those from whom a freeze hides results."""
    backend, by_period = access.backend, defaultdict[str, list[Outcome]](list)
    if access.sees_copy():
        return
    league, is_whole = access.board.rules.league, len(access.known.shards) == 1
    for (command, result), outcome in zip(answered, told):
        # On several shards a cohort may be spread over them, and the write has counted only its own.
        if league and is_whole and (placing := result.placing) and placing.cohort:
            outcome.league = leagues.standing(league, placing.cohort.decode(), placing.ahead_in_cohort + 1)
        elif isinstance(command, Score) and command.round:
            by_period[command.round.period].append(outcome)

    async def add(known: CachedBoard) -> None:
        if leagues.window(known.board.rules) and not Access(backend, access.caller, known).sees_copy():
            for name, own in by_period.items():
                period, players = known.board.calendar.named(name), {outcome.player for outcome in own}
                found = await seating.standings(backend, known, period, players, public=False)
                for outcome in own:
                    outcome.league = found.get(outcome.player)

    if by_period:
        await backend.catalog.use(access.board.name, add)
