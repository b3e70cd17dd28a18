"""Merging one player into another, on boards that keep their history."""

from tests.reference.attempts import Attempt
from tests.reference.board import Where
from tests.reference.scored import Line


def merge(boards, giver, taker):
    """Gives the refusal, or on how many boards there were scores to move. Rosters come last in `boards`."""
    known_as = name_elsewhere(boards, taker)
    boards = [board for board in boards if board.holds(giver)]
    if any(board.is_banned(player) for board in boards for player in (giver, taker)):
        return "banned"
    return sum(_merge_on(board, giver, taker, known_as) for board in boards)


def name_elsewhere(boards, player):
    """Every board of the model is public, and no roster is."""
    ordered = sorted(boards, key=lambda board: board.name)
    names = (board.true.names.get(player) for board in ordered if not board.name.endswith("*"))
    return next((name for name in names if name and name != player), None)


def _merge_on(board, giver, taker, known_as):
    own, groups = {*board.groups_of(giver)}, {*board.groups_of(taker)}
    left, joined = own - groups if groups else set(), groups - own
    if (name := board.true.names.get(giver)) and not board.name_of(taker):
        board.set_name(taker, known_as or (taker if name == giver else name))
        board.pinned |= {taker} if giver in board.pinned else set()
    if board.members.get(giver) and not any(taker in each.members for each in (board, *board.rosters)):
        board.enrol(taker, board.members[giver])
    if board.league is not None and board.league.pass_tier(giver, taker):
        board.known.add(taker)
    attempts = [*_taken_over(board, giver, left, joined)]
    for attempt in attempts:
        board.ledgers[taker].add(attempt)
        if not attempt.withdrawn:
            board.count_against_limit(taker, attempt, 1)
    if attempts:
        board.follow_attempts("merge", taker, attempts)
    had_held = _pass_held(board, giver, taker, left, joined)

    going, ledger = (
        [where for where in board.true.of(giver) if not board.is_final(where.period)],
        board.ledgers[giver],
    )
    for where in going:
        board.put(board.true, where, giver, None)
    if going or attempts or had_held:
        board.log.append(Line("merge", giver))
        ledger.just_edited = []
        for attempt in ledger.listed:
            attempt.was_merged = True
        for where in ledger.rankings():
            if not board.is_final(where.period):
                ledger.clear(where)
    if not any(copy.of(giver) for copy in board.copies):
        board.unlist(giver)
    return bool(attempts or had_held)


def _pass_held(board, giver, taker, left, joined):
    own = [index for index, held in enumerate(board.held) if held.score.player == giver]
    own = [index for index in own if not board.has_no_attempts_left(taker, board.held[index].score.result.at)]
    for index in own:
        score, reason, _ = held = board.held[index]
        groups = [*{*score.groups} - left | joined | {*board.members.get(taker, ())}]
        board.held[index] = held._replace(score=score._replace(player=taker, groups=groups))
        board.known.add(taker)
        board.story.add(
            "score.held", bool(board.public), player=taker, score=float(score.result.score), reason=reason
        )
    return bool(own)


def _taken_over(board, giver, left, joined):
    ledger = board.ledgers[giver]
    for attempt in ledger.listed:
        rankings = {
            where
            for where in ledger.rankings(attempt)
            if not (board.is_final(where.period) or where.group in left)
            and (attempt.withdrawn or attempt in ledger.counted(where))
        }
        rankings |= {Where(where.period, group) for where in rankings if not where.group for group in joined}
        if rankings:
            kind = "score" if attempt.kind == "score" else "correction"
            yield Attempt(kind, attempt.result, [*rankings], withdrawn=attempt.withdrawn)
