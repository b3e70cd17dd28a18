"""A webhook's receiver on this machine's loopback address. Tests aim webhooks at nothing else."""

import asyncio
import json
import time
from typing import NamedTuple

from aiohttp import web

from tests.support.process import free_port
from tests.support.waiting import until


class Received(NamedTuple):
    headers: dict[str, str]
    body: bytes
    arrived: float

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """Gives each of `answers` once, and then 204. An answer is a status, a Response, or a future of one."""

    def __init__(self, *answers):
        self.answers = list(answers)
        self.requests = []
        self.connections = 0
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/hook/private-path"
        self.url_by_name = f"https://localhost:{self.port}/hook/private-path"
        """A host may set this one, since a name is judged only when it is connected to."""

    async def __aenter__(self):
        self._http = web.Server(self._answer, access_log=None)
        self._listener = await asyncio.get_running_loop().create_server(self._accept, "localhost", self.port)
        return self

    async def __aexit__(self, *error):
        self._listener.close()
        self._http.pre_shutdown()
        await self._http.shutdown(0.01)

    def _accept(self):
        self.connections += 1
        return self._http()

    async def _answer(self, request):
        self.requests.append(Received(dict(request.headers), await request.read(), time.perf_counter()))
        answer = self.answers.pop(0) if self.answers else 204
        answer = await answer if asyncio.isfuture(answer) else answer
        return web.Response(status=answer) if isinstance(answer, int) else answer

    async def got(self, count):
        await until(lambda: len(self.requests) >= count)
        return self.requests
