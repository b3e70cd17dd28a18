"""The client: its reads, and here its writes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self, Unpack
from urllib.parse import quote
from uuid import uuid4

from msgspec import Raw

from live import wire
from live.client.codec import encode
from live.client.credentials import Credentials, TokenSource, player_of
from live.client.errors import LiveError
from live.client.guest import Guest
from live.client.queue import Queue, Queues, Settled
from live.client.reads import Player, Reads, Scope
from live.client.recovery import code_of
from live.client.transport import Transport, board_path, family_path
from live.client.writer import Writer
from live.wire import Number, Submission


class Client(Reads):
    """Talks to one server with the admin key, a token, or neither.

    `token` may be an async function that gives a fresh token whenever one is needed. `guest_file` signs in
    as a guest, whose secret is kept in that file.

    A request fails after `timeout` seconds of silence. One that fails for a passing reason is tried
    again for `retry_for` seconds. Whatever is not carried out raises `LiveError`.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        token: str | TokenSource | None = None,
        *,
        guest_file: str | PathLike[str] | None = None,
        timeout: float = 30,
        retry_for: float = 30,
    ) -> None:
        if guest_file is not None and token is not None:
            raise TypeError("Client takes `token` or `guest_file`, not both")
        super().__init__(Transport(url, Credentials(token, timeout), timeout, retry_for))
        self._writer = Writer(self._transport)
        self._queues = Queues(self._transport)
        self._guest: Guest | None = None
        if guest_file is not None:
            self._guest = Guest(Path(guest_file), self._transport, self._writer, self._queues)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        await self.close(flush=kind is None or issubclass(kind, Exception))

    async def close(self, *, flush: bool = True) -> None:
        """Wait for the submissions under way, unless `flush` is false, and end every watch."""
        try:
            if flush:
                await self._writer.flush()
        finally:
            await self._writer.abandon()
            await self._queues.close()
            await self._transport.close()

    @property
    def token(self) -> str | None:
        """Assign a fresh token before the old one runs out, and watches carry on with it."""
        return self._transport.credentials.token

    @token.setter
    def token(self, token: str | None) -> None:
        self._transport.credentials.assign(token)
        self._guest = None

    async def player(self) -> str | None:
        """The id of the player that the token stands for, if it is a player's. A guest signs in for this."""
        return player_of(await self._transport.retrying(self._transport.credentials.current))

    def recovery_code(self) -> str:
        """The code with which any client can sign in as this guest."""
        return code_of(self._require_guest().secret)

    async def recover(self, code: str) -> str:
        """Become the guest with this code, and return their id. The former's queued scores are sent first."""
        return await self._require_guest().recover(code)

    async def erase_guest(self) -> None:
        """Erase the guest from the server and from the game's queues, and go on as a new one."""
        await self._require_guest().erase()

    def _require_guest(self) -> Guest:
        if self._guest is None:
            raise TypeError("expected a client that signs in with `guest_file`")
        return self._guest

    async def submit(
        self,
        board: str,
        player: Player | None = None,
        score: Number | None = None,
        *,
        name: str | None = None,
        subscores: Sequence[Number | None] | None = None,
        groups: Sequence[str] | None = None,
        meta: dict[str, Any] | None = None,
        at: datetime | str | None = None,
        id: str | int | None = None,
    ) -> wire.Outcome:
        """Returns once the score is durable. Concurrent calls share requests and apply in the order made."""
        if score is None:
            raise LiveError("invalid", "score is missing: expected a player and a score, or `score=` alone")
        return await self._writer.submit(
            board, Submission(player, score, name, subscores, groups, meta, at, id)
        )

    async def submit_many(
        self, board: str, submissions: Iterable[Submission | Mapping[str, Any]], *, results: bool = False
    ) -> wire.Receipt:
        """Submit any number, in order. The receipt lists those refused, malformed ones too."""
        return await self._writer.submit_many(board, submissions, results)

    async def upload_replay(self, board: str, outcome: wire.Outcome, replay: bytes) -> bool:
        """Give the submission that had this outcome its file. Returns whether the board keeps it."""
        if not outcome.replay_key:
            return False
        transport, query = self._transport, {"player": outcome.player, "key": outcome.replay_key}
        put = partial(transport.once, wire.Kept, "PUT", board_path(board, "/replay"), query, replay)
        return (await transport.retrying(put)).kept

    def open_queue(
        self, file: str | PathLike[str], on_settled: Callable[[Settled], object] | None = None
    ) -> Queue:
        """Open the queue saved in this file, which starts to send what an earlier run left in it."""
        queue = self._queues.open(Path(file), on_settled)
        if self._guest:
            self._guest.note_queue(Path(file))
        return queue

    async def set_results(
        self,
        board: str,
        results: Iterable[Submission | Mapping[str, Any] | Raw],
        *,
        keep_names: bool = False,
        part_of: int | None = None,
        more: bool = False,
        **scope: Unpack[Scope],
    ) -> wire.Receipt:
        """Set results outright in one period, whatever the board keeps. An empty list checks the token.

        With `keep_names`, no result replaces a name that a host gave. Calls with one `part_of` number are
        told as one in events, once a call comes without `more`.
        """
        options = {"keep_names": keep_names, "part_of": part_of, "more": more}
        return await self._writer.set_results(board, results, {**scope, **options})

    async def put_board(self, board: str, /, **rules: Any) -> wire.BoardInfo:
        """Create the board or a family (`level-*`), or change the given fields of `wire.Rules`.

        The rule `from` is a keyword of Python's, so it is written `from_`.
        """
        rules = {"from" if field == "from_" else field: value for field, value in rules.items()}
        try:
            return await self._transport.call(wire.BoardInfo, "PUT", family_path(board), body=rules)
        finally:
            self._writer.forget(board)

    async def delete_board(self, board: str) -> None:
        await self._transport.call(dict, "DELETE", family_path(board))
        self._writer.forget(board)

    async def end_season(self, board: str, season: str) -> wire.PeriodInfo:
        path = board_path(board, "/seasons")
        return await self._transport.call(wire.PeriodInfo, "POST", path, body={"end": season})

    async def set_members(self, board: str, members: Mapping[Any, Iterable[str]]) -> None:
        """Give each player the groups in which their later submissions count."""
        body = [{"player": player, "groups": list(groups)} for player, groups in members.items()]
        await self._transport.call(object, "PUT", board_path(board, "/members"), body=body)

    async def rename(self, name: str, *, player: Player | None = None) -> None:
        """Name the player on every board, those that they have yet to play too."""
        body = {"player": await self._transport.player(player), "name": name}
        await self._transport.call(object, "PUT", "/v1/players", body=body)

    async def remove_player(
        self, board: str, player: Player, group: str | None = None, *, period: str | None = None
    ) -> int:
        """Take the player off the board, or out of one group. Returns how many entries went."""
        path, query = board_path(board, "/players"), {"player": player, "group": group, "period": period}
        return (await self._transport.call(dict[str, int], "DELETE", path, query))["removed"]

    async def adjust(
        self,
        board: str,
        player: Player,
        amount: Number,
        reason: str,
        *,
        id: str | int | None = None,
        window: wire.Window | None = None,
        period: str | None = None,
    ) -> wire.AdjustmentInfo:
        """Add a penalty or a bonus to a total. It gets an id, so trying again counts it once."""
        body = {"player": player, "amount": amount, "reason": reason, "id": uuid4().hex if id is None else id}
        path, query = board_path(board, "/adjustments"), {"window": window, "period": period}
        return await self._transport.call(wire.AdjustmentInfo, "POST", path, query, body=body)

    async def withdraw_adjustment(self, board: str, id: str) -> wire.AdjustmentInfo:
        """`id` is the one that `adjust` answered with, and that `parts` lists."""
        path = board_path(board, f"/adjustments/{quote(id, safe='')}")
        return await self._transport.call(wire.AdjustmentInfo, "DELETE", path)

    async def merge(self, from_: Player, into: Player, *, boards: Iterable[str] | None = None) -> int:
        """Fold one player into another. Returns on how many boards there were scores to move."""
        body = {"from": from_, "into": into} | ({} if boards is None else {"boards": list(boards)})
        return (await self._transport.call(dict[str, int], "POST", "/v1/players/merge", body=body))["boards"]

    async def erase_player(self, player: Player) -> int:
        """Erase the player everywhere. Returns how many boards held them."""
        answer = await self._transport.call(dict[str, int], "DELETE", "/v1/players", {"player": player})
        return answer["boards"]

    async def create_token(
        self,
        role: wire.Role,
        boards: Iterable[str],
        *,
        player: Player | None = None,
        groups: list[str] | None = None,
        ttl: float | str = 3600,
        name: str | None = None,
    ) -> wire.Token:
        body = wire.TokenRequest(role, list(boards), player, groups, ttl, name)
        return await self._transport.call(wire.Token, "POST", "/v1/tokens", body=body)

    async def tokens(self) -> list[wire.Link]:
        """The named tokens still in force."""
        return (await self._transport.call(dict[str, list[wire.Link]], "GET", "/v1/tokens"))["tokens"]

    async def revoke_token(self, id: str) -> None:
        await self._transport.call(dict, "DELETE", f"/v1/tokens/{quote(id, safe='')}")

    async def guest(self, secret: str) -> wire.Guest:
        return await self._transport.call(wire.Guest, "POST", "/v1/guests", body={"secret": secret})

    async def session(self) -> wire.Session:
        return await self._transport.call(wire.Session, "GET", "/v1/session")

    async def request(self, method: str, path: str, body: object = None, **query: object) -> Any:
        """Any other route, answered as plain JSON. Only a GET is tried again."""
        if method == "GET":
            return await self._transport.call(object, method, path, query)
        return await self._transport.once(object, method, path, query, None if body is None else encode(body))
