"""What a host does to a player: correct, rename, ban, unban and remove."""

from typing import Annotated

from msgspec import Meta, Struct

from live import codec, wire
from live.errors import Invalid
from live.ranking import fields
from live.ranking.items import Address, Target, order
from live.ranking.submissions import reference
from live.record import players
from live.service import journal
from live.service.access import Access
from live.service.edits import Edit, apply, edited
from live.service.outcomes import outcomes, refusal
from live.wire import Id, Outcome, Request, Scope, Submission


class Correction(Request):
    player: Id
    score: wire.Score
    subscores: wire.Scores = None
    at: wire.Moment = None


def read_correction(data: bytes, binary: bool) -> Correction:
    correction: Correction = codec.decode(data, Correction, binary)
    return correction


async def correct(access: Access, query: Scope, body: Correction) -> Outcome:
    """Set a player's result, up or down."""
    board, layout, player = access.board, access.board.layout, fields.identifier(body.player)
    ranking, stamp = access.ranking(query), access.backend.clock.stamp()
    address = ranking.address._replace(public=False)
    entries = await access.recorded(players.entries, board.id, player)
    current = entries.get(address)
    submission = Submission(player, body.score, subscores=body.subscores, at=body.at)
    if current:
        entry = layout.entry(current)
        submission.meta = entry.meta
        if fields.unset(body.subscores):
            submission.subscores = entry.subscores
    _, _, at, score, extras = access.known.intake.outright(submission, ranking.period, "", stamp, stamp)
    alike = [
        other
        for other, member in entries.items()
        if current
        and member.startswith(current[: layout.head])
        and not other.public
        and board.can_change(other)
    ]
    item = player, Target(dict.fromkeys([address, *alike[:400]]), address), at, score, extras
    assert extras is not None
    extras |= {"answer": True, "log": journal.scored(access, reference(stamp, player), "correct", item)}
    (result,) = await apply(access, [item])
    if error := refusal(player, result):
        raise error
    return (await outcomes(access, [(item, result)]))[0]


class Naming(Request):
    player: Id
    name: wire.Text = None


class Accepted(Struct):
    accepted: int


async def rename(access: Access, body: Annotated[list[Naming], Meta(max_length=wire.MAX_ARRAY)]) -> Accepted:
    """Rename players, or add them to the roster."""
    items = []
    for index, naming in enumerate(body):
        try:
            player = fields.identifier(naming.player)
            name = player if fields.unset(naming.name) else fields.text(naming.name, "name", wire.MAX_NAME)
        except Invalid as error:
            raise Invalid(f"[{index}].{error.message}") from None
        names = dict.fromkeys(("name", "public_name") if access.board.frozen_since else ("name",), name)
        items.append(order(player, log=journal.line(access, player, "rename", name=name), **names))  # type: ignore[arg-type]
    await apply(access, items)
    return Accepted(len(items))


class RosterQuery(Struct):
    limit: wire.Limit = 1000
    after: str = ""
    banned: bool = False


class Rostered(Struct):
    player: str
    name: str | None
    banned: bool
    attempts: int


class Roster(Struct):
    players: list[Rostered]
    next: str | None


async def roster(access: Access, query: RosterQuery) -> Roster:
    """The players who have a name, a ban or counted attempts."""
    board = -access.board.id if access.sees_copy() else access.board.id
    rows = await access.recorded(players.roster, board, query.after, query.limit + 1, query.banned)
    page = [
        Rostered(player, name or None, bool(banned), tries)
        for player, name, banned, tries in rows[: query.limit]
    ]
    return Roster(page, page[-1].player if len(rows) > query.limit else None)


class Whom(Request):
    player: Id


class PlayerQuery(Struct):
    player: str


class Ban(Struct):
    player: str
    banned: bool


async def ban(access: Access, body: Whom) -> Ban:
    """Refuse a player's submissions, and take them out of every period that is not final."""
    player = fields.identifier(body.player)
    await apply(access, [order(player, ban=True)])  # From here on the record has all their entries.
    entries = await access.recorded(players.entries, access.board.id, player)
    edits = dict.fromkeys(filter(access.board.can_change, entries), Edit(b""))
    await apply(access, edited(player, edits, lambda: {"log": journal.line(access, player, "ban")}))
    return Ban(player, True)


async def unban(access: Access, query: PlayerQuery) -> Ban:
    """Lift a ban, and put the player's entries back."""
    board, player = access.board, fields.identifier(query.player)
    lines = await access.recorded(players.lines_of, board.id, player)
    bans = [line for line in lines if line.action == "ban" and not line.undone]
    edits: dict[Address, Edit] = {}
    for line in lines:
        if line.action == "remove":
            group = journal.details(line).get("group")
            edits = {address: edit for address, edit in edits.items() if group not in (None, address.group)}
        same_freeze = line.frozen_since == board.frozen_since
        for address, (result, _) in line.changes.items() if line in bans else ():
            if result and board.can_change(address) and (same_freeze or not address.public):
                edits[address] = Edit(result)
                if board.frozen_since and not same_freeze:
                    edits[address._replace(public=True)] = Edit(result)
    lifting = order(player, ban=False, log=journal.line(access, player, "unban", [line.id for line in bans]))
    await apply(access, [*edited(player, edits), lifting])
    return Ban(player, False)


class RemoveQuery(Struct):
    player: str
    group: str | None = None


class Removed(Struct):
    removed: int


async def remove(access: Access, query: RemoveQuery) -> Removed:
    """Take a player off the board, in every period and group, or in one group."""
    player = fields.identifier(query.player)
    removed = await take_off(access, player, query.group)
    _, banned, _ = await access.recorded(players.facts, access.board.id, player)
    if removed or banned:  # The line also keeps an unban from bringing the entries back.
        await apply(access, [order(player, log=journal.line(access, player, "remove", group=query.group))])
    return Removed(removed)


async def take_off(access: Access, player: str, group: str | None = None) -> int:
    board, done = access.board, set[Address]()
    for _ in range(2):  # The second round finds what was on its way to the record during the first.
        entries = await access.recorded(players.entries, board.id, player)
        found = {address for address in entries if group in (None, address.group)} - done
        if not found:
            break
        archived = {a for a in found if not a.public and board.is_archived(board.calendar.named(a.period))}
        items = edited(player, dict.fromkeys(found - archived, Edit(b"")))
        if archived:
            items.append(order(player, forget=[address[:2] for address in archived]))
        await apply(access, items)
        done |= found
    return sum(not address.public for address in done)
