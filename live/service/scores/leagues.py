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
    for (command, _), outcome in zip(answered, told):
        if isinstance(command, Score) and command.round:
            by_period[command.round.period].append(outcome)

    async def add(known: CachedBoard) -> None:
        if leagues.window(known.board.rules) and not Access(backend, access.caller, known).sees_copy():
            for name, own in by_period.items():
                period, players = known.board.calendar.named(name), {outcome.player for outcome in own}
                found = await seating.standings(backend, known, period, players, public=False)
                for outcome in own:
                    outcome.league = found.get(outcome.player)

    if not access.sees_copy():
        await backend.catalog.use(access.board.name, add)
