"""Picks the way to read a ranking."""

from live.ranking.addresses import Address
from live.ranking.leagues import COHORT
from live.ranking.periods import Period
from live.service.current.revision import Revision
from live.service.reads.banded import BandedRanking
from live.service.reads.cohorts import CohortRanking
from live.service.reads.rankings import Ranking


def open_ranking(revision: Revision, period: Period, address: Address) -> Ranking:
    """Groups and archived periods are exact on any board."""
    board, kind = revision.board, Ranking
    if address.group:
        if address.group.startswith(COHORT) and board.during_period(period).rules.league:
            kind = CohortRanking
    elif board.generation.exact_top and not board.is_archived(period):
        kind = BandedRanking
    return kind(revision, period, address)
