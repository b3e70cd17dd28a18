"""The two ways by which a request reaches the API: directly if it comes whole, or through uvicorn's ASGI."""

import httpcore
import httpx


class _WholeWrites(httpcore.AsyncNetworkStream):
    """Holds back what is written until the answer is read, so that a head and its body leave together."""

    def __init__(self, stream):
        self._stream, self._unsent = stream, []
        self.aclose, self.get_extra_info = stream.aclose, stream.get_extra_info

    async def write(self, buffer, timeout=None):
        self._unsent.append(buffer)
        if len(buffer) > 4096:
            await self._flush(timeout)

    async def read(self, max_bytes, timeout=None):
        await self._flush(timeout)
        return await self._stream.read(max_bytes, timeout)

    async def _flush(self, timeout):
        unsent, self._unsent = b"".join(self._unsent), []
        await self._stream.write(unsent, timeout)


class _Backend(httpcore.AnyIOBackend):
    async def connect_tcp(self, *arguments, **options):
        return _WholeWrites(await super().connect_tcp(*arguments, **options))


class Direct(httpx.AsyncHTTPTransport):
    def __init__(self):
        super().__init__(verify=False, trust_env=False)
        self._pool._network_backend = _Backend()


class ThroughAsgi(Direct):
    """A path with an escape in it is left to uvicorn."""

    async def handle_async_request(self, request):
        request.extensions["target"] = request.url.raw_path.replace(b"/v1/", b"/%761/", 1)
        return await super().handle_async_request(request)
