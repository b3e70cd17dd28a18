"""The usual Redis leaderboard, done well: what live is measured against.

A score is ZADD GT and a PUBLISH. A notice makes the server read each watched view of that board again, in two
pipelines and at most every 50 ms, and send what changed to each socket in turn. It runs on live's own stack,
and does less: no tie rule, windows, names, credentials or durable record.

    REDIS_URL=redis://127.0.0.1:6379 python bench/recipe.py --port 8000
"""

import argparse
import asyncio
import contextlib
import itertools
import os
import time
from collections.abc import AsyncIterator, Sequence
from typing import Any, NamedTuple

import uvicorn
from msgspec import json
from redis.asyncio import BlockingConnectionPool, Redis
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

PUSH_EVERY = 0.05
NOTICES = "notices"

Rows = Sequence[tuple[str, float]]


class Slice(NamedTuple):
    """The top rows of a board, or those around a player."""

    rows: int
    player: str | None = None


class View:
    numbers = itertools.count(1)

    def __init__(self, offset: int, rows: Rows) -> None:
        self.number = next(self.numbers)
        self.offset = offset
        self.rows = rows
        self.sockets: set[WebSocket] = set()

    def advance(self, offset: int, rows: Rows, total: int) -> str | None:
        """Moves to the new rows, and returns the diff if there is one."""
        diff: dict[str, Any] = {"type": "diff", "view": self.number, "first": offset + 1, "total": total}
        if rows != self.rows:
            old, new = dict(self.rows), dict(rows)
            diff["remove"] = [player for player in old if player not in new]
            diff["put"] = [
                {"index": index, "player": player, "score": int(score)}
                for index, (player, score) in enumerate(rows)
                if old.get(player) != score
            ]
        elif offset == self.offset:
            return None
        self.offset, self.rows = offset, rows
        return json.encode(diff).decode()


redis = Redis.from_pool(BlockingConnectionPool.from_url(os.environ["REDIS_URL"], decode_responses=True))
watched: dict[str, dict[Slice, View]] = {}


def answer(**fields: object) -> Response:
    return Response(json.encode(fields), media_type="application/json")


async def fetch(board: str, slices: Sequence[Slice]) -> tuple[int, list[tuple[int, Rows]]]:
    """The board's total, and each slice's offset and rows."""
    pipeline = redis.pipeline(transaction=False)
    players = [player for _, player in slices if player]
    for player in players:
        pipeline.zrevrank(board, player)
    pipeline.zcard(board)
    *places, total = await pipeline.execute()
    place_of: dict[str | None, int | None] = {None: 0, **dict(zip(players, places))}
    offsets = []
    for rows, centre in slices:
        place = place_of[centre]
        offsets.append(total if place is None else max(min(place - rows // 2, total - rows), 0))
        pipeline.zrevrange(board, offsets[-1], offsets[-1] + rows - 1, withscores=True)
    return total, list(zip(offsets, await pipeline.execute()))


async def post_scores(request: Request) -> Response:
    board, sent = request.path_params["board"], json.decode(await request.body())
    highest: dict[str, int] = {}
    for item in sent if isinstance(sent, list) else [sent]:
        player, score = item["player"], item["score"]
        if highest.setdefault(player, score) < score:
            highest[player] = score
    pipeline = redis.pipeline(transaction=False)
    pipeline.zadd(board, highest, gt=True)
    pipeline.publish(NOTICES, board)
    if isinstance(sent, list):
        await pipeline.execute()
        return answer(accepted=len(sent))
    pipeline.zrevrank(board, player)
    pipeline.zscore(board, player)
    _, _, place, score = await pipeline.execute()
    return answer(rank=place + 1, player=player, score=int(score))


async def get_rank(request: Request) -> Response:
    board, player = request.path_params["board"], request.query_params["player"]
    pipeline = redis.pipeline(transaction=False)
    pipeline.zrevrank(board, player)
    pipeline.zscore(board, player)
    pipeline.zcard(board)
    place, score, total = await pipeline.execute()
    return answer(rank=place + 1, player=player, score=int(score), total=total)


def slice_of(query: Any) -> Slice:
    if player := query.get("player"):
        return Slice(int(query.get("radius", 5)) * 2 + 1, player)
    return Slice(int(query.get("limit", 100)))


async def get_page(request: Request) -> Response:
    total, [(offset, rows)] = await fetch(request.path_params["board"], [slice_of(request.query_params)])
    ranked = enumerate(rows, offset + 1)
    return answer(
        total=total, entries=[{"rank": n, "player": who, "score": int(score)} for n, (who, score) in ranked]
    )


async def nothing(request: Request) -> Response:
    return answer()


async def serve_socket(socket: WebSocket) -> None:
    def leave(views: dict[Slice, View], wanted: Slice) -> None:
        views[wanted].sockets.remove(socket)
        if not views[wanted].sockets:
            del views[wanted]

    await socket.accept()
    subscriptions = []
    try:
        async for text in socket.iter_text():
            message = json.decode(text)
            views, wanted = watched.setdefault(message["board"], {}), slice_of(message)
            total, [found] = await fetch(message["board"], [wanted])
            view = views.setdefault(wanted, View(*found))
            if socket not in view.sockets:
                view.sockets.add(socket)
                subscriptions.append((views, wanted))
            snapshot = {"type": "snapshot", "view": view.number, "first": view.offset + 1, "total": total}
            snapshot["rows"] = [{"player": player, "score": int(score)} for player, score in view.rows]
            await socket.send_text(json.encode(snapshot).decode())
    finally:
        for subscription in subscriptions:
            leave(*subscription)


async def refresh(board: str) -> None:
    views = watched[board].copy()
    total, found = await fetch(board, list(views))
    for view, (offset, rows) in zip(views.values(), found):
        if diff := view.advance(offset, rows, total):
            for socket in tuple(view.sockets):
                try:
                    await socket.send_text(diff)
                except (WebSocketDisconnect, RuntimeError):
                    continue


@contextlib.asynccontextmanager
async def pushing(app: Starlette) -> AsyncIterator[None]:
    stale: set[str] = set()
    woken = asyncio.Event()

    async def hear() -> None:
        async with redis.pubsub(ignore_subscribe_messages=True) as notices:
            await notices.subscribe(NOTICES)
            async for notice in notices.listen():
                if watched.get(notice["data"]):
                    stale.add(notice["data"])
                    woken.set()

    async def push() -> None:
        while await woken.wait():
            began, boards = time.monotonic(), stale.copy()
            woken.clear()
            stale.clear()
            for board in boards:
                await refresh(board)
            await asyncio.sleep(began + PUSH_EVERY - time.monotonic())

    background = asyncio.gather(hear(), push())
    yield
    background.cancel()


ROUTES = [
    Route("/v1/boards/{board}/scores", post_scores, methods=["POST"]),
    Route("/v1/boards/{board}/rank", get_rank),
    Route("/v1/boards/{board}/around", get_page),
    Route("/v1/boards/{board}/top", get_page),
    WebSocketRoute("/v1/ws", serve_socket),
    Route("/v1/boards/{board}", nothing, methods=["PUT"]),
    Route("/readyz", nothing),
]

if __name__ == "__main__":
    arguments = argparse.ArgumentParser()
    arguments.add_argument("--port", type=int, default=8000)
    uvicorn.run(
        Starlette(routes=ROUTES, lifespan=pushing),
        port=arguments.parse_args().port,
        backlog=8192,
        log_level="error",
        timeout_graceful_shutdown=1,
        ws_per_message_deflate=False,
    )
