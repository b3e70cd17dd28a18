"""The half of the client that only reads."""

from collections.abc import AsyncGenerator, Iterable, Sequence
from typing import Any, Literal, TypedDict, TypeVar, Unpack

from msgspec import Struct

from live import wire
from live.client import views
from live.client.errors import ignoring
from live.client.transport import Transport, board_path, family_path
from live.wire import MAX_PAGE, Number, Page

T = TypeVar("T")
Player = str | int


class Scope(TypedDict, total=False):
    """Which of a board's rankings. By default, the whole board in its first window's current period."""

    window: wire.Window | None
    period: str | None
    group: str | None
    cohort_of: Player | None
    audience: Literal["public"] | None


class _Seat(Struct):
    league: wire.League | None = None


class Reads:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    async def _get(self, kind: type[T], board: str, route: str, **query: object) -> T:
        return await self._transport.call(kind, "GET", board_path(board, route), query)

    async def _get_for(
        self, kind: type[T], board: str, route: str, player: Player | None, **query: object
    ) -> T:
        return await self._get(kind, board, route, player=await self._transport.player(player), **query)

    async def board(self, board: str) -> wire.BoardInfo:
        """The rules of a board, or of a family such as `level-*`."""
        return await self._transport.call(wire.BoardInfo, "GET", family_path(board))

    async def boards(self) -> list[wire.BoardInfo]:
        """Every board that the caller may read."""
        boards, after = [], None
        while True:
            page = await self._transport.call(wire.BoardList, "GET", "/v1/boards", {"after": after})
            boards += page.boards
            if not (after := page.next):
                return boards

    async def top(
        self,
        board: str,
        limit: int = 100,
        *,
        start: int | None = None,
        after: str | None = None,
        min_score: Number | None = None,
        max_score: Number | None = None,
        **scope: Unpack[Scope],
    ) -> Page:
        bounds = {"start": start, "after": after, "min_score": min_score, "max_score": max_score}
        return await self._get(Page, board, "/top", limit=limit, **bounds, **scope)

    async def entries(self, board: str, **scope: Unpack[Scope]) -> AsyncGenerator[wire.Entry, None]:
        """The whole ranking, page by page. Each player who does not move meanwhile comes exactly once."""
        after = None
        while True:
            page = await self.top(board, MAX_PAGE, after=after, **scope)
            for entry in page.entries:
                yield entry
            if not (after := page.next):
                return
            scope["period"] = page.period

    async def rank(
        self, board: str, player: Player | None = None, **scope: Unpack[Scope]
    ) -> wire.Standing | None:
        """None if the player has no score."""
        with ignoring("unranked"):
            return await self._get_for(wire.Standing, board, "/rank", player, **scope)
        return None

    async def rank_of_score(
        self, board: str, score: Number, subscores: Sequence[Number | None] = (), **scope: Unpack[Scope]
    ) -> wire.Prospect:
        """Where a new player with this score would stand."""
        return await self._get(
            wire.Prospect, board, "/rank", score=score, subscores=[*subscores] or None, **scope
        )

    async def around(
        self, board: str, player: Player | None = None, radius: int = 5, **scope: Unpack[Scope]
    ) -> Page:
        return await self._get_for(Page, board, "/around", player, radius=radius, **scope)

    async def friends(self, board: str, players: Iterable[Player], **scope: Unpack[Scope]) -> Page:
        body = {"players": list(players)}
        return await self._transport.call(Page, "POST", board_path(board, "/friends"), scope, body)

    async def search(
        self, board: str, q: str, limit: int = 20, *, start: int | None = None, **scope: Unpack[Scope]
    ) -> wire.Matches:
        return await self._get(wire.Matches, board, "/search", q=q, limit=limit, start=start, **scope)

    async def history(
        self,
        board: str,
        player: Player | None = None,
        limit: int = 100,
        *,
        after: str | None = None,
        **scope: Unpack[Scope],
    ) -> wire.History:
        return await self._get_for(wire.History, board, "/history", player, limit=limit, after=after, **scope)

    async def histogram(
        self,
        board: str,
        buckets: int = 20,
        *,
        min_score: Number | None = None,
        max_score: Number | None = None,
        **scope: Unpack[Scope],
    ) -> wire.Histogram:
        bounds = {"min_score": min_score, "max_score": max_score}
        return await self._get(wire.Histogram, board, "/histogram", buckets=buckets, **bounds, **scope)

    async def groups(
        self, board: str, limit: int = 100, *, after: str | None = None, **scope: Unpack[Scope]
    ) -> wire.GroupList:
        return await self._get(wire.GroupList, board, "/groups", limit=limit, after=after, **scope)

    async def periods(
        self, board: str, window: wire.Window | None = None, limit: int = 100
    ) -> wire.PeriodList:
        return await self._get(wire.PeriodList, board, "/periods", window=window, limit=limit)

    async def standings(
        self, player: Player | None = None, boards: str | Iterable[str] = "*", **scope: Unpack[Scope]
    ) -> dict[str, wire.Standing | None]:
        """One player on all their boards, or on those given by name or by a prefix that ends in `*`."""
        names = boards if isinstance(boards, str) else list(boards)
        query = {"player": await self._transport.player(player), "boards": names, **scope}
        found: dict[str, wire.Standing | None] = {}
        while True:
            page = await self._transport.call(wire.PlayerStandings, "GET", "/v1/players", query)
            found |= page.boards
            if not page.next:
                return found
            query["after"] = page.next

    async def parts(
        self,
        board: str,
        player: Player | None = None,
        limit: int = 100,
        *,
        after: str | None = None,
        **scope: Unpack[Scope],
    ) -> wire.PartList:
        """What each source of a derived board gave the player."""
        return await self._get_for(wire.PartList, board, "/parts", player, limit=limit, after=after, **scope)

    async def league(
        self, board: str, player: Player | None = None, **scope: Unpack[Scope]
    ) -> wire.League | None:
        """None if the player is in no cohort."""
        return (await self._get_for(_Seat, board, "/league", player, **scope)).league

    async def events(
        self,
        after: str | None = None,
        *,
        boards: Iterable[str] = (),
        types: Iterable[str] = (),
        limit: int = 100,
        wait: int = 0,
    ) -> wire.FeedPage:
        """A page of the durable feed. The server holds the request `wait` seconds for an event."""
        transport = self._transport
        query = {"after": after, "boards": [*boards] or None, "types": [*types] or None, "limit": limit}

        async def attempt() -> wire.FeedPage:
            response = await transport.open("GET", "/v1/events", query | {"wait": wait}, None, patience=wait)
            return await transport.read(wire.FeedPage, response)

        return await transport.retrying(attempt)

    def export(
        self,
        board: str,
        format: Literal["csv", "jsonl", "xlsx"] = "csv",
        *,
        groups: Literal["all"] | None = None,
        **scope: Unpack[Scope],
    ) -> AsyncGenerator[bytes, None]:
        """One snapshot of the ranking, or of all groups, in chunks. Raises `unavailable` if it breaks off."""
        query = {"format": format, "groups": groups, **scope}
        return self._transport.download(board_path(board, "/export"), query)

    async def replay(self, board: str, player: Player | None = None, **scope: Unpack[Scope]) -> bytes | None:
        """The file behind the player's entry, or None if it has none."""
        query = {"player": await self._transport.player(player), **scope}
        with ignoring("not_found"):
            chunks = self._transport.download(board_path(board, "/replay"), query)
            return b"".join([chunk async for chunk in chunks])
        return None

    async def export_player(self, player: Player) -> dict[str, Any]:
        """All that the server holds on the player."""
        return await self._transport.call(dict[str, Any], "GET", "/v1/players/export", {"player": player})

    def watch(
        self,
        board: str,
        *,
        limit: int = 100,
        start: int | None = None,
        around: Player | Literal[True] | None = None,
        radius: int = 5,
        friends: Iterable[Player] | None = None,
        **scope: Unpack[Scope],
    ) -> AsyncGenerator[views.View, None]:
        """The view now and after each change: the top, the rows `around` a player, or `friends`.

        `around=True` stands for the token's player.
        """
        view: dict[str, object] = {"view": "top", "limit": limit, "start": start}
        if around is not None and friends is not None:
            raise TypeError("watch takes `around` or `friends`, not both")
        if around is not None:
            view = {"view": "around", "player": None if around is True else around, "radius": radius}
        elif friends is not None:
            view = {"view": "friends", "players": list(friends)}
        return views.watch(self._transport, {"board": board, **view, **scope})
