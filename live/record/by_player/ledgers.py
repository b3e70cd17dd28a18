"""Reads a player's ledger: unlogged attempts from the trail, and all else from the log."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec import msgpack

from live.clock import SECOND
from live.ranking import fields
from live.ranking.addresses import Address
from live.ranking.attempts import RESULT, Attempt, Transition, rankings_of, read_sent, sender_name
from live.ranking.board import Board
from live.ranking.encoding import unpack
from live.ranking.ledger import HostAction, Ledger, Removal, gain, is_folded
from live.record.by_player import audit, unnumbered
from live.record.by_player.audit import Logged
from live.record.rankings import trail
from live.record.sql.database import Transaction

MOST_CHANGES = 20_000
"""Of one player. Older ones count as expired, so that no player's past can make an action too slow."""
_read_attempts = msgpack.Decoder(list[Attempt]).decode


def read(
    db: Transaction,
    board: Board,
    player: str,
    results: Mapping[Address, bytes],
    lines: Sequence[Logged],
    trail_is_whole: bool,
) -> Ledger:
    """`results` are those that stand. The trail is whole while the board is younger than it."""
    if board.rules.from_:
        return Ledger(board, (), (), {})
    rows = trail.of_player(db, board, player, MOST_CHANGES)
    by_number, older = defaultdict[int, list[trail.Row]](list), [row for row in rows if row.sent is None]
    for row in rows:
        if row.sent:
            by_number[row.attempt].append(row)
    found = [*(_unlogged(board, number, own) for number, own in by_number.items()), *_logged(lines)]
    if older:
        as_old = [
            line for line in lines if line.attempts is None or line.serial < older[-1].recorded_at + SECOND
        ]
        are_all = trail_is_whole and len(rows) < MOST_CHANGES
        found += unnumbered.attempts(board, older, [*_actions(as_old), *_logged(as_old)], are_all)
    return Ledger(board, found, [*_actions(lines)], results)


def _unlogged(board: Board, number: int, rows: Sequence[trail.Row]) -> Attempt:
    """Its rows tell all about it, unless one of them describes it."""
    layout, sent = board.layout, read_sent(rows[0].sent or "")
    changes = [row for row in rows if row.address.period and is_folded(row.address)]
    transitions = sorted(Transition(row.address, row.before or b"", row.result) for row in changes)
    # A repeat of the latest result leaves the earlier one's time and meta, so any other change tells more.
    (period, _, _), old, own = min(
        transitions,
        key=lambda each: sent.keeping != RESULT and each.old[: layout.head] == each.new[: layout.head],
        default=Transition(rows[0].address, b"", rows[0].result),
    )
    is_added = bool(period) and board.during(period).rules.keep == "sum" and sent.keeping != RESULT
    if described := next((row for row in rows if not row.address.period), None):
        own, groups = described.result, fields.stored_groups(described.before)
        columns: Sequence[int] = layout.values(own)
    else:
        groups = [*dict.fromkeys(row.address.group for row in changes if row.address.group)]
        columns = board.signed_for(period, gain(layout, old if is_added else b"", own))
    at, rankings = layout.time(own), [transition.address for transition in transitions]
    # An amount changes every total that it is sent to, and a result counts only where it has changed one.
    if sent.keeping != RESULT and not (is_added and any(columns)):
        periods = {window: board.calendar.at(window, at).name for window in sent.counted_in()}
        periods |= {board.calendar.named(period).window: period for period, _, _ in rankings}
        rankings = rankings_of(periods.values(), groups)
    return Attempt(
        f"{number:x}",
        number,
        "result" if sent.keeping == RESULT else "score",
        at,
        columns,
        layout.meta(own) if described or sent.keeping else None,
        sender_name(sent.sender),
        rankings,
        transitions,
        part_of=sent.part_of,
    )


def _logged(lines: Sequence[Logged]) -> Iterator[Attempt]:
    """A score that was held keeps the id that it had then."""
    for line in lines:
        if line.action in audit.SCORES and not line.held:
            (at, score, rest), details = unpack(line.score), line.details
            transitions, held = line.transitions, details.get("held")
            yield Attempt(
                held or line.id,
                line.serial,
                "score",
                at,
                [score, *rest.get(b"subscores", ())],
                rest.get(b"meta", b""),
                details.get("sender") or line.actor,
                [address for address, _, _ in transitions if is_folded(address)],
                transitions,
                [held, line.id] if held else [line.id],
                bool(line.undone),
            )


def _actions(lines: Sequence[Logged]) -> Iterator[HostAction]:
    """Before version 0.3 no line held attempts, and an unban or a removal had no transitions."""
    banned: list[Transition] = []
    for line in lines:
        if line.action == "remove" or (line.action == "merge" and not line.attempts):
            details = line.details
            removal = Removal(details.get("group"), details.get("period"), details.get("spared", ()))
            yield HostAction(line.serial, line.transitions, removal=removal, merges=line.action == "merge")
        elif line.action == "unban":
            lifted, banned = [Transition(address, b"", old) for address, old, _ in banned], []
            yield HostAction(line.serial, line.transitions if line.details.get("traced") else lifted)
        elif line.attempts:
            edited = _read_attempts(line.attempts)
            for attempt in edited:
                attempt.serial = attempt.serial or line.serial
            reworked = line.details["periods"] if line.action == audit.REWORK else ()
            yield HostAction(line.serial, line.transitions, edited, reworks=reworked)
        elif line.action in ("ban", "move", "undo", "withdraw"):
            regroups, takes_back = line.action == "move", line.action == "withdraw"
            yield HostAction(line.serial, line.transitions, (), None, regroups, takes_back)
            banned += line.transitions if line.action == "ban" else ()
