"""The floor of a broadcast from Python: one write to each socket in a loop, and nothing else.

It heeds no slow reader, ping or closed socket, so it is a yardstick and not a server.

    python bench/peers/bare_loop.py PORT
"""

import asyncio
import contextlib
import os
import re
import struct
import sys

watchers: list[int] = []
"""The sockets' file descriptors."""


def broadcast(text: bytes) -> None:
    size, write = len(text), os.write
    frame = (bytes([0x81, size]) if size < 126 else struct.pack("!BBH", 0x81, 126, size)) + text
    for descriptor in watchers:
        write(descriptor, frame)


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
        while True:
            head = await reader.readuntil(b"\r\n\r\n")
            if head.startswith(b"GET /watch"):
                writer.write(b"HTTP/1.1 101 Switching Protocols\r\n\r\n")
                watchers.append(writer.get_extra_info("socket").fileno())
                continue
            if length := re.search(rb"Content-Length: (\d+)", head):
                broadcast(await reader.readexactly(int(length[1])))
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")


async def main() -> None:
    server = await asyncio.start_server(serve, "127.0.0.1", int(sys.argv[1]), backlog=1024)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
