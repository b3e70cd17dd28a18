"""One HTTP request, as an endpoint is given it."""

from starlette.types import Receive, Scope

from live.batching import Shared
from live.web.headers import Headers


class Exchange(Headers):
    __slots__ = ("answers", "receive", "scope")

    def __init__(self, scope: Scope, receive: Receive, proxy_hops: int, answers: Shared[bytes]) -> None:
        """`answers` is shared by the worker's requests, so that those that ask the same get one answer."""
        Headers.__init__(self, scope, proxy_hops)
        self.scope = scope
        self.receive = receive
        self.answers = answers
