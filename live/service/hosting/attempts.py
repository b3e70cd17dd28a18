"""A player's attempts: listing them, and withdrawing, restoring or changing one."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct

from live import codec, wire
from live.auth.callers import HOST
from live.clock import Ids
from live.errors import Refusal, quoted
from live.ranking import fields
from live.ranking.addresses import Address
from live.ranking.attempts import Attempt, Kind, PublicId, no_such, replay_key
from live.ranking.scores import to_units
from live.ranking.times import moment
from live.record.by_player import audit as recorded_audit
from live.record.by_player import held as recorded_held
from live.service.current.access import Access
from live.service.hosting import audit, held
from live.service.hosting.editing import Dossier, Editor, editing
from live.wire import Limit, Number, Request, Scope

State = Literal["counted", "held", "withdrawn", "removed"]


class AttemptInfo(Struct, omit_defaults=True, kw_only=True):
    id: str
    state: State
    kind: Kind
    score: Number
    subscores: list[Number | None] | None = None
    at: datetime
    periods: list[str]
    final: list[str] = []
    """Those of its periods that follow an edit only if it names them."""
    groups: list[str] = []
    meta: dict[str, Any] | None = None
    sender: str | None
    replay_key: str | None = None
    board: str | None = None
    """In a family's list."""


class Listed(NamedTuple):
    cursor: str
    """Sorts as the attempts happened, across boards too."""
    info: AttemptInfo


class AttemptList(Struct):
    player: str
    attempts: list[AttemptInfo]
    next: str | None
    history: bool
    """False if the board keeps only those that were logged or held."""

    @classmethod
    def of(cls, player: str, found: Iterable[Listed], limit: int, history: bool) -> "AttemptList":
        found = sorted(found, key=attrgetter("cursor"), reverse=True)
        following = found[limit - 1].cursor if len(found) > limit else None
        return cls(player, [each.info for each in found[:limit]], following, history)


class AttemptsQuery(Struct):
    player: str
    limit: Limit = 100
    after: str = "~"


async def listed(access: Access, query: AttemptsQuery) -> AttemptList:
    """A player's attempts, newest first."""
    access.check_not_derived("the attempts are on those")
    player = fields.identifier(query.player)
    return AttemptList.of(player, await page(access, player, query), query.limit, access.board.rules.history)


async def page(access: Access, player: str, query: AttemptsQuery) -> list[Listed]:
    """With one more if there is another page."""
    dossier = await access.revision.recorded(Dossier.read, access, player)
    by_cursor = {}
    for serial, alike in groupby(oldest_first(access, dossier), attrgetter("serial")):
        for number, attempt in enumerate(alike):  # All that one merge has added have the same serial.
            by_cursor[f"{serial:014x}-{number:08x}-{access.board.id:x}"] = attempt
    cursors = [cursor for cursor in reversed(by_cursor) if cursor < query.after][: query.limit + 1]
    return [*map(Listed, cursors, described(access, player, dossier, [by_cursor[c] for c in cursors]))]


def oldest_first(access: Access, dossier: Dossier) -> list[Attempt]:
    waiting = [held.as_attempt(access, row, Ids.time_of(row.id)) for row in dossier.held]
    return sorted([*dossier.ledger.attempts.values(), *waiting], key=attrgetter("serial"))


def described(
    access: Access, player: str, dossier: Dossier, attempts: Sequence[Attempt]
) -> Iterator[AttemptInfo]:
    rankings, waiting = dossier.ledger.rankings(), {row.id for row in dossier.held}
    for attempt in attempts:
        state: State = "withdrawn" if attempt.withdrawn else "counted"
        if attempt.id not in rankings:
            state = "held" if attempt.id in waiting else "removed"
        own = rankings.get(attempt.id) or attempt.rankings
        periods = sorted({address.period for address in own})
        yield AttemptInfo(
            id=str(PublicId(access.board.name, player, attempt.id)),
            state=state,
            kind=attempt.kind,
            **audit.numbers(access, attempt.columns),
            at=moment(attempt.at),
            periods=periods,
            final=[*filter(access.board.has_sealed, periods)],
            groups=sorted({address.group for address in own} - {""}),
            meta=codec.from_json(attempt.meta) if attempt.meta else None,
            sender=attempt.sender or None,
            replay_key=replay_key(attempt.at) if attempt.at in dossier.replays else None,
        )


class Edit(Request):
    state: Literal["counted", "withdrawn"] | None = None
    score: wire.MaybeScore = None
    subscores: wire.Scores = None
    final: Annotated[tuple[str, ...], Meta(max_length=5)] = ()
    """The final periods that are to follow."""


async def put(access: Access, id: str, body: Edit) -> AttemptInfo:
    """Withdraw an attempt, restore it or change its score. Repeating this changes nothing."""
    access.check_not_derived("edit the attempt on those")
    (name, player, own_id), now = PublicId.parse(id), access.backend.clock.now()
    if name != access.board.name:
        raise no_such(id)
    amending = [access.board.period(Scope(period=name), now) for name in body.final]
    for period in amending:
        access.board.check_begun(period, now)
    if waiting := await access.revision.recorded(recorded_held.one, access.board.id, own_id):
        if waiting.player != player:
            raise no_such(id)
        await _decide(access, waiting, body, id)
    async with editing(access, player, [period.name for period in amending]) as editor:
        if not (attempt := editor.ledger.attempts.get(own_id)):
            if not (waiting and not body.state):
                raise no_such(id)
            attempt = held.as_attempt(access, waiting)
        else:
            await _edit(access, editor, attempt, body, id)
        return next(described(access, player, editor.dossier, [attempt]))


async def _decide(access: Access, waiting: recorded_held.HeldRow, body: Edit, id: str) -> None:
    """One that is to be changed, or to amend a final period, first becomes a withdrawn attempt."""
    attempt = held.as_attempt(access, waiting)
    is_changed = _columns(access, attempt, body)
    if is_changed and not body.state:
        raise Refusal("conflict", f"id is {quoted(id)}: it is held, so give its state as well")
    if is_changed or body.state == "counted":
        _check_some_may_change(access, attempt.rankings, body.final, id)
    if body.state == "counted" and not (is_changed or body.final):
        await held.approve(access, waiting)
    elif body.state:
        await held.reject(access, waiting, "reject")


def _columns(access: Access, attempt: Attempt, body: Edit) -> list[int] | None:
    """None if the edit leaves them as they are."""
    layout, columns = access.board.layout, [*attempt.columns]
    if not fields.unset(body.score):
        columns[0] = layout.sign * to_units(body.score, layout.decimals, "score")
    if not fields.unset(body.subscores):
        columns[1:] = access.revision.intake.subscores(body.subscores)
    return None if columns == [*attempt.columns] else columns


async def _edit(access: Access, editor: Editor, attempt: Attempt, body: Edit, id: str) -> None:
    withdrawn = body.state == "withdrawn" if body.state else attempt.withdrawn
    columns, rankings = _columns(access, attempt, body), editor.ledger.rankings()[attempt.id]
    is_news = bool(columns) or withdrawn != attempt.withdrawn
    if not rankings and (columns or not withdrawn):
        raise Refusal(
            "conflict", f"id is {quoted(id)}: it went when its player was removed", reason="removed"
        )
    if is_news:
        _check_some_may_change(access, rankings, body.final, id)
    if withdrawn:
        action = "correct" if columns and attempt.withdrawn else "withdraw"
    else:
        action = "restore" if attempt.withdrawn or not (columns or body.score is not None) else "correct"
    attempt.columns = columns or attempt.columns
    editor.set_withdrawn(attempt, withdrawn)
    await editor.commit(action, [attempt], is_news=is_news)


def _check_some_may_change(
    access: Access, rankings: Sequence[Address], final: Sequence[str], id: str
) -> None:
    periods = sorted({address.period for address in rankings})
    if periods and all(access.board.has_sealed(period) and period not in final for period in periods):
        way_out = "a host can amend them by naming them in the attempt's final"
        raise Refusal(
            "period_final", f"id is {quoted(id)}: its periods ({', '.join(periods)}) are final; {way_out}"
        )


class Undone(Struct):
    undone: bool


async def undo(access: Access, id: str) -> Undone:
    """Withdraw the attempt that a line of the log tells of."""
    access.check_not_derived("undo the score on those")
    line = await access.revision.recorded(recorded_audit.line, access.board.id, id)
    if not line:
        raise audit.no_such_line(id)
    if access.level < HOST and line.credential != access.caller.id:
        raise Refusal("forbidden", f"id is {quoted(id)}: only a host can undo another's entry")
    if line.action not in recorded_audit.SCORES:
        raise Refusal(
            "conflict", f"id is {quoted(id)}: only a score can be undone, and this is {line.action}"
        )
    waiting = (
        await access.revision.recorded(recorded_held.one, access.board.id, id) if line.held_for else None
    )
    if not (line.undone or (waiting and await held.reject(access, waiting, "undo"))):
        async with editing(access, line.player) as editor:
            attempt = editor.ledger.attempts.get(line.details.get("held") or id)
            if attempt and not attempt.withdrawn:
                if attempt.serial < editor.ledger.merged_at:
                    why = "its player has been merged into another, so withdraw that one's attempt"
                    raise Refusal("conflict", f"id is {quoted(id)}: {why}", reason="merged")
                rankings = editor.ledger.rankings()[attempt.id]
                _check_some_may_change(access, rankings, (), id)
                editor.set_withdrawn(attempt, True)
                await editor.commit("undo", [attempt])
    return Undone(True)
