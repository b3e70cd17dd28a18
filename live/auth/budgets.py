"""What each kind of work costs, and how much of it one caller, one board and one worker may have.

The table of limits in docs/api.md repeats these figures. The limits on a single value, such as the
length of an id, are in `live/wire`, which clients share.

Submitters, hosts and the admin are trusted: they have no rates, and wait for room by board. Anyone
else pays from an account of their own, so that they cannot use up what a board's trusted callers need.
"""

import asyncio

from live.auth.callers import ADMIN, PLAYER, SUBMITTER, Caller
from live.limiters import NOTHING, Capacity, Hold, Pacer, Rate
from live.settings import Settings

KIB, MIB = 2**10, 2**20

# One connection.
MAX_HEAD = 32 * KIB
"""The request line and the headers together."""
MAX_HEADERS = 100
MAX_FRAGMENTS = 4096
"""Frames in one socket message."""
MAX_REF = 256
MAX_WRITES_IN_FLIGHT = 256
MAX_UNREAD = 16 * MIB
"""Answers that wait for one socket to read them."""
IDLE_PATIENCE = 95.0
"""Seconds for which a connection is kept between requests: longer than the proxies in front keep theirs."""
READ_PATIENCE = 20.0
"""Seconds for which a client may read nothing."""
SEND_PATIENCE, LEAST_SENT = 10.0, 10 * KIB
"""A request that has begun must end, or grow by this many bytes, within each span of this many seconds."""

# All the connections of a worker.
MAX_UNFINISHED_IN_ALL = 64 * MIB
"""Bytes of requests and socket messages that have begun and not ended. Each counts as MAX_HEAD or more."""
MAX_UNREAD_IN_ALL = 64 * MIB
MAX_HTTP_CONNECTIONS = 10_000
"""Beyond the cap on sockets."""

# One body.
SMALL_BODY = 8 * KIB
"""Such as a single submission. These have no part in the budget of large ones."""
MAX_ITEM = 64 * KIB
MAX_VALUES = 1_000_000

_PATIENCE = 5.0
"""Seconds that work waits for room before it is refused."""
_SMALL_READ = 400
_SMALL_VIEW = 50
_VIEW_ROWS_A_SECOND = 50_000
"""How fast the largest views of one caller are read again."""
_LEAST_VIEW = 15
"""A view with no rows takes about as much memory as this many rows do."""


def body_cost(size: int) -> int:
    """Bytes of memory while a body is worked on. Short items swell the most, but their number is limited."""
    return min(8 * size, 2 * size + 4 * MIB)


def _read_load(rows: int, shards: int) -> int:
    """A row that is sent costs about ten times as much as one that a shard only offers."""
    return rows + rows * shards // 10


def is_large_read(rows: int, shards: int) -> bool:
    """Whether it must run under `hold_read`."""
    return _read_load(rows, shards) > _SMALL_READ


def _account(caller: Caller, address: str) -> str:
    """Anyone can become a guest, and a viewer's link is passed around, so those pay by address."""
    if caller.level >= SUBMITTER:
        return f"token {caller.id}"
    return f"player {caller.player}" if caller.level == PLAYER and not caller.guest else f"address {address}"


class Budgets:
    """Those of one worker."""

    def __init__(self, settings: Settings) -> None:
        player, address = settings.player_rate, settings.address_rate
        self._players = Rate("requests or submissions", player, 10 * player)
        self._addresses = Rate("requests or submissions", address, 20 * address)
        self._rows = Rate("rows read (rows times shards)", 200 * address, 2000 * max(address, 2))
        self._sign_ins = Rate("guest sign-ins from one address", address / 50, max(2 * address, 10))

        self.backlogs = Pacer()
        """For sockets that have sent further messages before their last was handled."""

        self._bodies = Capacity("Too many large bodies are waiting for their answers", 40 * MIB, 96 * MIB)
        self._untrusted_bodies = Capacity(
            "Too many large bodies from one caller are waiting for their answers", 6 * MIB, 24 * MIB
        )
        self._small_frames = Capacity("Too many submissions are waiting", 16 * MIB, 64 * MIB)
        self._reads = Capacity("Too many large reads are waiting", 3000, 9000)
        self._view_reads = Capacity("Too many views are waiting to be read", 1200, 3600)
        self._exports = Capacity("Too many large exports are running: 2 for a caller, 8 in all", 2, 8)
        self._erasures = Capacity("Too many guests are being erased", 1, 2)
        self._drawings = Capacity("Too many QR codes are waiting to be drawn", 1, 1)

        own = int(300 * max(address, 1000))
        in_all = max(100 * settings.max_sockets, 4 * own)
        self._view_rows = Capacity(
            f"Too many rows are watched: one caller's views may hold {own:,}", own, in_all, "rate_limited"
        )
        self._board_view_rows = Capacity(
            f"Too many rows are watched: one board's views may hold {in_all // 2:,}, and all {in_all:,}",
            in_all // 2,
            in_all,
        )

    def charge(self, caller: Caller, address: str, count: int = 1) -> None:
        """For requests, socket messages and submissions."""
        if caller.level < PLAYER or caller.guest:
            self._addresses.take(address, count)
        if caller.level == PLAYER:
            self._players.take(caller.player or "", count)

    def charge_sign_in(self, caller: Caller, address: str) -> None:
        if caller.level < SUBMITTER:
            self._sign_ins.take(address)

    def charge_rows(self, caller: Caller, address: str, rows: int) -> None:
        if caller.level < SUBMITTER:
            self._rows.take(_account(caller, address), min(rows, self._rows.at_once))

    def charge_decoding(self, caller: Caller, address: str, size: int) -> None:
        """At worst, four bytes take as long to decode as a row takes to read."""
        if size > KIB:
            self.charge_rows(caller, address, size // 4)

    async def hold_body(self, caller: Caller, address: str, board: str | None, size: int) -> Hold:
        """Until it is answered. Large bodies for one board never keep a small one waiting."""
        if caller.level < SUBMITTER and size > SMALL_BODY:
            return self._untrusted_bodies.take(_account(caller, address), body_cost(size))
        key = board if board and caller.level >= SUBMITTER else _account(caller, address)
        if size > SMALL_BODY:
            return await self._bodies.wait(key, body_cost(size), _PATIENCE, longest_line=512)
        return await self._small_frames.wait(key, 2 * KIB + body_cost(size), _PATIENCE)

    async def hold_read(self, caller: Caller, address: str, board: str, rows: int, shards: int) -> Hold:
        """Large reads run a few at a time, so that small ones pass between them."""
        key = board if board and caller.level >= SUBMITTER else _account(caller, address)
        return await self._reads.wait(key, _read_load(rows, shards), _PATIENCE, longest_line=4096)

    def hold_view(self, caller: Caller, address: str, board: str, rows: int) -> "ViewHold":
        """A view is shared, so only the caller who opens it pays, for as long as anyone watches it."""
        account, rows = _account(caller, address), max(rows, _LEAST_VIEW)
        on_board = self._board_view_rows.take(board, rows)
        try:
            own = NOTHING if caller.level == ADMIN else self._view_rows.take(account, rows)
        except BaseException:
            on_board.release()
            raise
        return ViewHold(self._view_reads, account, rows, (own, on_board))

    async def hold_export(self, caller: Caller, address: str) -> Hold:
        return await self._exports.wait(_account(caller, address), 1, _PATIENCE, longest_line=64)

    async def hold_erasure(self, caller: Caller, address: str) -> Hold:
        """An erasure looks at every board, so a guest's costs as much as signing in, and waits its turn."""
        if not caller.guest:
            return NOTHING
        self.charge_sign_in(caller, address)
        return await self._erasures.wait(_account(caller, address), 1, _PATIENCE, longest_line=64)

    async def hold_drawing(self, caller: Caller, address: str) -> Hold:
        return await self._drawings.wait(_account(caller, address), 1, _PATIENCE, longest_line=64)


class ViewHold:
    """The room that one view takes."""

    __slots__ = ("_account", "_holds", "_reads", "_rows")

    def __init__(self, reads: Capacity, account: str, rows: int, holds: tuple[Hold, ...]) -> None:
        self._reads = reads
        self._account = account
        self._rows = rows
        self._holds = holds

    async def turn_to_read(self, shards: int) -> Hold:
        """Large views are read a few at a time, taking those of each caller in rotation."""
        load = _read_load(self._rows, shards)
        if self._rows <= _SMALL_VIEW and load <= _SMALL_READ:
            return NOTHING
        hold = await self._reads.wait(self._account, load, None)
        if self._rows <= _SMALL_READ:
            return hold
        # Comparing and sending so many rows takes long too, so the turn lasts beyond the read.
        asyncio.get_running_loop().call_later(self._rows / _VIEW_ROWS_A_SECOND, hold.release)
        return NOTHING

    def release(self) -> None:
        for hold in self._holds:
            hold.release()
