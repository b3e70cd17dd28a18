"""What the user of each client, and a visitor of the spectator page, sees of a board.

    async with JavaScriptSpectator(server.url, token) as spectator:
        handle = await spectator.watch("arena", "around", player="ada", radius=2)
        await spectator.rows(handle)
        await spectator.unwatch(handle)

`watch` takes the options of the protocol's `subscribe`, and returns once the first rows have come. `rows`
never waits for a change, so call it until it gives what you expect.
"""

import asyncio
import itertools
import tempfile
from contextlib import AsyncExitStack
from urllib.parse import quote, urlencode

from tests.client import games
from tests.pages.browser import Visitors, launch_chromium
from tests.support.waiting import until

# The columns in which a game reports a view, and the field of an entry that each one holds.
_FIELDS = {
    "scores": "score",
    "names": "name",
    "zones": "zone",
    "subscores": "subscores",
    "parts": "parts",
    "dropped": "dropped",
}


def _without_none(options):
    return {name: value for name, value in options.items() if value is not None}


class _Spectator:
    def __init__(self, server_url, token):
        self._url = server_url
        self._token = token

    async def __aenter__(self):
        async with AsyncExitStack() as stack:
            await self._start(stack)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()


class _GameSpectator(_Spectator):
    """Plays one of tests/client/games, in a process of its own. Each is built once in a test run."""

    async def _start(self, stack):
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        self._handles = itertools.count(1)
        self._game = await games.Game.start(await asyncio.to_thread(self._program), folder)
        stack.push_async_callback(self._game.kill)
        await self._game("connect", url=self._url, **_without_none({"token": self._token}))

    async def watch(self, board, view="top", **options):
        """Raises `games.Refused` if the server refuses the view for a reason that will not pass."""
        game, handle = self._game, next(self._handles)

        def refusals():
            return [code for code in game.errors[handle] if code not in ("unavailable", "rate_limited")]

        await game("watch", board=board, view=view, handle=handle, **_without_none(options))
        await until(lambda: handle in game.views or refusals(), games.TIMEOUT)
        if handle not in game.views:
            await game("unwatch", handle=handle)
            raise games.Refused(refusals()[0])
        return handle

    async def rows(self, handle):
        """Entries with the wire's names and only the fields that are set. A fraction is a Decimal."""
        assert self._game.running, "the game has crashed"
        view = self._game.views[handle]
        return [
            {"rank": rank, "player": player}
            | {field: view[name][i] for name, field in _FIELDS.items() if view[name][i] not in (None, [], {})}
            for i, (rank, player) in enumerate(view["ranks"])
        ]

    async def unwatch(self, handle):
        await self._game("unwatch", handle=handle)
        del self._game.views[handle]


class PythonSpectator(_GameSpectator):
    _program = staticmethod(games.python)


class JavaScriptSpectator(_GameSpectator):
    _program = staticmethod(games.node)


class CSharpSpectator(_GameSpectator):
    """Needs Mono, so a test that uses it is marked `outside`."""

    _program = staticmethod(games.mono)


class PageSpectator(_Spectator):
    """The page shows the top 100, and shows a frozen board as its audience sees it whatever the token."""

    async def _start(self, stack):
        self._visitors = Visitors(await stack.enter_async_context(launch_chromium()), self._url)

    async def watch(self, board, view="top", *, window=None, period=None, group=None, cohort_of=None):
        assert view == "top", "the page has no other view"
        scope = _without_none({"window": window, "period": period, "group": group, "cohort_of": cohort_of})
        fragment = f"#token={self._token}" if self._token else ""
        address = f"/b/{quote(board)}?{urlencode(scope)}{fragment}"
        page = await self._visitors.open(address, reduced_motion="reduce")
        is_empty = "#notice:text-matches('No scores yet|Nobody has scored|Not in a cohort|scores are hidden')"
        await page.locator(f"#standings .row, {is_empty}").first.wait_for()
        return page

    async def rows(self, page):
        """`rank`, `name` (the id of a player who has none) and `zone`. The page does not paint `stay`."""
        assert self._visitors.errors == []
        return await page.locator("#standings .row").evaluate_all(
            """rows => rows.map(row => ({
                rank: Number(row.querySelector(".rank").textContent),
                name: row.querySelector(".name").textContent,
                ...(row.dataset.zone && { zone: row.dataset.zone }),
            }))"""
        )

    async def unwatch(self, page):
        await page.context.close()
