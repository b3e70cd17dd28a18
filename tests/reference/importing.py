"""Imports into a board that keeps its history, and undoing them."""

from dataclasses import dataclass, field

from tests.reference.board import Where
from tests.reference.scored import Line


@dataclass(eq=False)
class Import:
    where: Where
    undone: bool = False
    touched: set = field(default_factory=set)


def run(board, where, results, unranked, replaces, earlier, now):
    """`earlier` are the board's other imports. Gives the import, and the players whose results went."""
    made, standing = Import(where), board.true.rankings[where]
    others = [each for each in earlier if each.where == where]
    listed = {*unranked, *(item["player"] for item in results)}
    going = {player: None for player in unranked if player in standing}
    going |= {player: others for player in standing if replaces and player not in listed}
    left = {item["player"]: _groups_left(board, where, item) for item in results if replaces}
    going |= {player: others for player in left if player in standing}
    board.log.append(Line("import", ""))
    with board.array():
        for player, among in going.items():
            own = [a for a in board.ledgers[player].of(where) if not a.withdrawn]
            if player in left:
                own = [a for a in own if left[player].intersection(board.ledgers[player].rankings(a))]
            if attempts := [a for a in own if among is None or a.part_of in among]:
                for attempt in attempts:
                    board.set_withdrawn(player, attempt, True)
                    attempt.withdrawn_by = made
                board.follow_attempts("withdraw", player, attempts)
                made.touched.add(player)
        for item in sorted(results, key=lambda item: item["player"].encode()):
            assert not board.set_result(item, where, now, made)
            made.touched.add(item["player"])
    return made, [player for player in going if player not in standing]


def _groups_left(board, where, item):
    """The rankings of a player's that their row does not set."""
    kept = {None, where.group, *item.get("groups", ()), *board.groups_of(item["player"])}
    own = (each for each in board.true.of(item["player"]) if each.period == where.period)
    return {each for each in own if each.group not in kept and not each.group.startswith("league/")}


def undo(board, made):
    """Gives the code of a refusal."""
    if board.is_final(made.where.period):
        return "period_final"
    if made.undone:
        return None
    made.undone = True
    with board.array():
        for player in made.touched:
            ledger = board.ledgers[player]
            listed = [attempt for attempt in reversed(ledger.listed) if ledger.rankings(attempt)]
            if edited := [attempt for attempt in listed if _take_back(board, player, attempt, made)]:
                if _came_with_imports(board, player):
                    board.unlist(player)
                board.follow_attempts("withdraw" if edited[0].withdrawn else "restore", player, edited)
    board.log.append(Line("undo", ""))
    return None


def _is_undone(attempt):
    return bool(attempt.part_of and attempt.part_of.undone)


def _take_back(board, player, attempt, made):
    """Says whether the attempt has changed."""
    if attempt.withdrawn_by is made and not _is_undone(attempt):
        board.set_withdrawn(player, attempt, False)
        return True
    if attempt.part_of is not made or (attempt.withdrawn and not attempt.withdrawn_by):
        return False
    earlier = attempt.displaced
    while earlier and _is_undone(earlier):
        earlier = earlier.displaced
    if earlier:
        attempt.result, attempt.part_of = earlier.result, earlier.part_of
    else:
        board.set_withdrawn(player, attempt, True)
        attempt.withdrawn_by = None
    return True


def _came_with_imports(board, player):
    in_public = board.public and board.public.of(player)
    is_shown = in_public or any(board.is_final(where.period) for where in board.true.of(player))
    is_held = any(held.score.player == player for held in board.held)
    is_wanted = board.is_pinned(player) or board.is_banned(player) or board.groups_of(player) or is_held
    return not (is_shown or is_wanted) and all(
        a.withdrawn and _is_undone(a) for a in board.ledgers[player].listed
    )
