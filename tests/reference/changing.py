"""Changing the rules of a board that holds scores. A change that is refused gives the code."""

from dataclasses import replace
from datetime import datetime, timedelta

from tests.reference.board import Change
from tests.reference.hosting import is_cohort
from tests.reference.league import League
from tests.reference.periods import DOOM
from tests.reference.results import Scoring


def holds_scores(board):
    return bool(board.public or board.held or board.banned or any(board.true.rankings.values()))


def change_league(board, rules, now):
    board.league = League(board, None) if board.league is None else board.league
    board.league.change(rules, now)
    board.rules["league"] = rules


def move_closing(board, closes_at, now):
    calendar, was = board.calendar, board.calendar.closes
    begun = max(calendar.latest(window, now).start for window in board.rules["windows"])
    closes = max(datetime.fromisoformat(closes_at), begun + timedelta(microseconds=1)) if closes_at else DOOM
    board.rules["closes_at"], calendar.closes = closes_at, closes
    final_until = dict(board.final_until)
    for window, until in final_until.items():
        if until == was != calendar.closes:
            board.final_until[window] = calendar.at(window, was).start
    if "from" in board.rules:
        board.change({"closes_at": closes_at})
    else:
        _rescore(board, board.rules)
        if board.final_until != final_until:
            board.catch_up_with_bans()


def has_closed(board):
    return all(until >= board.calendar.closes for until in board.final_until.values())


def change_scoring(board, change, partial=False):
    """Of `order`, `keep`, `ties`, `decimals` or the subscores' orders."""
    if refuses(board, change, partial):
        return "conflict"
    _rescore(board, board.rules | change)
    return None


def refuses(board, change, partial=False):
    if "decimals" not in change and has_closed(board):
        return True
    if "from" in board.rules:
        return "order" in change and bool(board.public or any(map(board.is_final, board._scored)))
    cannot_refold = not (partial or all(map(board.is_final, board.unkept))) or _has_corrected_total(board)
    return cannot_refold and _is_refolded(board.scoring, Scoring(board.rules | change))


def _is_refolded(old, new):
    return old.keep != new.keep or (old.orders != new.orders and new.keep == "best")


def _has_corrected_total(board):
    return board.scoring.keep == "sum" and any(
        attempt.kind == "correction"
        for ledger in board.ledgers.values()
        for where in ledger.rankings()
        if not board.is_final(where.period)
        for attempt in ledger.counted(where)
    )


def _rescore(board, rules):
    """The periods that are not final take these rules."""
    periods = {
        where.period for copy in board.copies for where in copy.rankings if not board.is_final(where.period)
    }
    new = Scoring(rules)
    refolded = {period for period in periods if _is_refolded(board.scoring_in(period), new)}
    board.past_scorings = [
        (scoring, {window: min(until, board.final_until[window]) for window, until in final_until.items()})
        for scoring, final_until in [*board.past_scorings, (board.scoring, board.final_until)]
    ]
    board.rules, board.scoring, board.shared = rules, new, new.shared
    for copy in board.copies:
        _adopt(new, copy, periods)
    for index, held in enumerate(board.held):
        old = held.score.result
        result = new.adopted(replace(old, columns=(old.score, *new.rounded(0, held.subscores)[1:])))
        board.held[index] = held._replace(score=held.score._replace(result=result))
    for player, ledger in board.ledgers.items():
        for attempt in ledger.listed:
            attempt.result = new.adopted(attempt.result)
        _refold(board, player, refolded)


def _adopt(scoring, copy, periods):
    for where, results in copy.rankings.items():
        if where.period in periods:
            results.update({player: scoring.adopted(result) for player, result in results.items()})
    for (where, player), result in copy.put_aside.items():
        if where.period in periods:
            copy.put_aside[where, player] = scoring.adopted(result)


def _refold(board, player, periods):
    ledger = board.ledgers[player]
    if attempts := [
        each for each in ledger.listed if any(where.period in periods for where in each.rankings)
    ]:
        ledger.just_edited = []
        board.note_edits(player, attempts)
    own = board.true.of(player)
    changes = {
        where: ledger.fold(where)[0] for where in own if where.period in periods and not is_cohort(where)
    }
    for where, new in board.with_cohorts(player, changes).items():
        if where in own:
            board.true.rankings[where][player] = new
            if board.rules["history"] and not new.is_like(own[where]):
                earlier = board.true.history.get((where, player), ())
                board.true.history[where, player] = (*earlier, Change(own[where], new))
