"""A host changes or withdraws the attempt behind a player's result, without having to find it first."""

from typing import Any

from msgspec.structs import replace

from live import codec, wire
from live.errors import Invalid, Refusal, quoted
from live.ranking import fields, leagues
from live.ranking.addresses import Address
from live.ranking.attempts import Attempt, Kind
from live.ranking.board import Board
from live.ranking.commands import Manner, Score
from live.ranking.ledger import gain, is_folded
from live.ranking.scores import to_units
from live.service.current.access import Access
from live.service.hosting import audit
from live.service.hosting.editing import Editor, editing
from live.service.scores.outcomes import Answered, outcomes, refusal
from live.wire import Id, Outcome, Request, Scope, Submission


class Correction(Request):
    player: Id
    score: wire.MaybeScore = None
    subscores: wire.Scores = None
    at: wire.Moment = None
    meta: wire.MaybeObject = None
    expect: wire.MaybeScore = None
    withdraw: bool | None = None


def read_correction(data: bytes, binary: bool) -> Correction:
    correction: Correction = codec.decode(data, Correction, binary)
    return correction


async def correct(access: Access, query: Scope, body: Correction) -> Outcome:
    """Change the attempt behind a player's result, up or down, or withdraw it."""
    access.check_not_derived("correct the result on those")
    board, player, ranking = access.board, fields.identifier(body.player), access.ranking(query)
    given = [
        field for field in ("score", "subscores", "at", "meta") if not fields.unset(getattr(body, field))
    ]
    if body.withdraw and given:
        raise Invalid(f"{given[0]} is given with withdraw: expected one or the other")
    if not body.withdraw and "score" not in given:
        raise Invalid('score is missing: expected a number, or "withdraw": true')
    expected = None if fields.unset(body.expect) else to_units(body.expect, board.rules.decimals, "expect")
    access.board.check_begun(ranking.period, access.backend.clock.now())
    address = ranking.address._replace(public=False)
    if board.has_league:
        leagues.check_groups([address.group], "group")
    async with editing(access, player, [address.period] if query.period else ()) as editor:
        status = "" if editor.may_change(address) else "period_final"
        if error := refusal(player, "banned" if editor.dossier.facts.banned else status):
            raise error
        standing, layout = editor.action.results.get(address), ranking.board.layout
        if expected is not None and (not standing or layout.units(standing) != expected):
            now = layout.entry(standing[: layout.head]).score if standing else "no score"
            raise Refusal("conflict", f"expect is {quoted(body.expect)}: the player now has {now}")
        if body.withdraw:
            result, line = await editor.commit("withdraw", await _withdrawn(access, editor, address), address)
        else:
            result, line = await editor.commit(
                "correct", await _corrected(access, editor, address, body), address
            )
    is_read_again = ranking.archived or ranking.board.shared != board.shared  # The write cannot rank it.
    if is_read_again:
        _, found = await access.ranking(replace(query, audience=None)).find([player.encode()])
        entry = {"rung": found[0].rung, "name": found[0].name} if found else {}
        result = replace(result, status="applied" if ranking.archived else result.status, **entry)
    manner = Manner((), shown=address.period, sets=True, group=address.group)
    (outcome,) = await outcomes(access, [Answered(manner, Score(player, 0, 0), result)])
    if is_read_again and found:
        outcome.rank = found[0].rank
    outcome.log_id = line.id if line else None
    return outcome


async def _withdrawn(access: Access, editor: Editor, address: Address) -> list[Attempt]:
    if address not in editor.action.results:
        raise Refusal("unranked", f"player is {quoted(editor.action.player)}: they have no score here")
    maker = await _maker(access, editor, address)
    if not maker:
        why = "has expired" if access.board.rules.history else "was not kept, as the board has no history"
        raise Refusal("conflict", f"The attempt behind this result {why}: set a score instead")
    attempts = editor.ledger.twins(maker, address)
    for attempt in attempts:
        editor.set_withdrawn(attempt, True)
    return attempts


async def _maker(access: Access, editor: Editor, address: Address) -> Attempt | None:
    """The attempt that made the standing result, if it is kept."""
    folded, head = await editor.fold(address), access.board.layout.head
    is_behind = folded.result[:head] != editor.action.results.get(address, b"")[:head]
    if is_behind and not access.board.can_change(address):
        raise Refusal(
            "conflict",
            f"period is {quoted(address.period)}: it has not followed an edit, so repeat that and name it",
        )
    return folded.maker if folded.maker and folded.maker.id else None


async def _corrected(access: Access, editor: Editor, address: Address, body: Correction) -> list[Attempt]:
    """The attempts that the correction changes or adds."""
    board, ledger, layout = access.board, editor.ledger, access.board.layout
    counted, is_sum = ledger.counted(address), board.during(address.period).rules.keep == "sum"
    standing = board.signed_as_attempts(address.period, editor.action.results.get(address, b""))
    # A correction with `expect` tells a retry by itself.
    if (
        not is_sum
        and fields.unset(body.expect)
        and (done := _corrected_already(access, editor, address, body))
    ):
        return [done]
    wanted, maker = _wanted(access, standing, body), await _maker(access, editor, address)
    if maker and (not is_sum or len(counted) == 1):
        makers = ledger.twins(maker, address)
        for each in makers:
            each.columns, each.at, each.meta = layout.values(wanted), layout.time(wanted), layout.meta(wanted)
        return makers

    def added(kind: Kind, columns: list[int], rankings: set[Address]) -> Attempt:
        new_id, sender = access.backend.ids.new(access.backend.clock.stamp()), audit.actor(access)
        attempt = Attempt(
            new_id, 0, kind, layout.time(wanted), columns, layout.meta(wanted), sender, sorted(rankings)
        )
        ledger.add(attempt)
        return attempt

    rankings = _holders(board, editor, address)
    if not is_sum:
        return [added("result" if standing else "correction", layout.values(wanted), rankings)]
    totals = {
        total for each in rankings for total in _enclosing(board, each, layout.time(standing or wanted))
    }
    rankings |= {
        total
        for total in totals
        if (total in editor.action.results or not standing) and _is_alike(board, address, total)
    }
    attempts = [added("correction", gain(layout, standing, wanted), rankings)]
    folded = board.signed_as_attempts(address.period, (await editor.fold(address)).result)
    if layout.marked(folded, False) != wanted:  # No amount takes a time back.
        attempts.append(added("result", layout.values(wanted), {address}))
    return attempts


def _corrected_already(access: Access, editor: Editor, address: Address, body: Correction) -> Attempt | None:
    """Once an attempt has been lowered another may stand, which a retry must leave alone.

    A final period that the first try did not name is still the same as before it.
    """
    just_corrected, is_final = editor.ledger.just_corrected, not access.board.can_change(address)
    for attempt in editor.ledger.counted(address):
        if attempt.id in just_corrected and (is_final or address in just_corrected[attempt.id]):
            as_it_is = access.board.layout.build(attempt.columns, attempt.at, attempt.meta or b"")
            if _wanted(access, as_it_is, body) == as_it_is:
                return attempt
    return None


def _wanted(access: Access, result: bytes, body: Correction) -> bytes:
    """What the correction makes of a result, or of none. What it leaves out stays as it was."""
    layout, stamp = access.board.layout, access.backend.clock.stamp()
    meta: Any = body.meta or None if isinstance(body.meta, dict) else body.meta
    submission = Submission(body.player, body.score, subscores=body.subscores, at=body.at, meta=meta)
    new = access.revision.intake.score(submission, stamp, stamp)
    extras = new.own_extras()
    if result:
        new.at = new.at if extras.timed else layout.time(result)
        extras.subscores = layout.values(result)[1:] if fields.unset(body.subscores) else extras.subscores
        extras.meta = layout.meta(result) if fields.unset(body.meta) else extras.meta
    return layout.build((new.score, *extras.subscores), new.at, extras.meta)


def _holders(board: Board, editor: Editor, address: Address) -> set[Address]:
    """The rankings with the very same result as this one. A first result counts in the lasting groups too."""
    results = editor.action.results
    if address not in results:
        groups = () if address.group else editor.dossier.facts.groups
        return {address, *(address._replace(group=group) for group in groups)}
    head = results[address][: board.layout.head]
    return {
        a
        for a, result in results.items()
        if result.startswith(head) and is_folded(a) and editor.may_change(a) and _is_alike(board, address, a)
    }


def _is_alike(board: Board, one: Address, other: Address) -> bool:
    """Whether an attempt does the same in both. The rules may have changed after one was final."""
    ours, theirs = board.during(one.period), board.during(other.period)
    return (ours.layout.columns, ours.rules.keep) == (theirs.layout.columns, theirs.rules.keep)


def _enclosing(board: Board, address: Address, at: int) -> list[Address]:
    """The totals that include this one: of its group or of none, in the periods that are at least as long."""
    own = board.calendar.named(address.period)
    at = min(max(at, own.start), own.end - 1)
    periods = [board.calendar.at(window, at) for window in board.rules.windows]
    return [
        Address(period.name, group)
        for period in periods
        if period.start <= at and period.end - period.start >= own.end - own.start
        for group in {"", address.group}
    ]
