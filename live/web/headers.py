"""The few headers that matter, read in one pass."""

import ipaddress
import re
from collections.abc import Iterable
from functools import lru_cache

from starlette.types import Scope

Header = tuple[bytes, bytes]

_WITH_PORT = re.compile(r"\[(.*)\](?::\d+)?|([\d.]+):\d+")


class Headers:
    __slots__ = ("accepts_binary", "address", "credential", "length", "sends_binary")

    def __init__(self, headers: Iterable[Header], client: str, proxy_hops: int) -> None:
        self.credential: bytes | None = None
        self.sends_binary = self.accepts_binary = False
        self.length = 0
        forwarded: list[bytes] = []
        for name, value in headers:
            if name == b"authorization":
                self.credential = value[7:].strip() if value[:7].lower() == b"bearer " else b"?"
            elif name == b"content-type":
                self.sends_binary = b"msgpack" in value
            elif name == b"accept":
                self.accepts_binary = b"msgpack" in value
            elif name == b"content-length":  # The parser has refused any that is not a number.
                self.length = int(value.lstrip(b"0").strip() or 0)
            elif proxy_hops and name == b"x-forwarded-for":
                forwarded += value.rsplit(b",", proxy_hops)
        # Each trusted proxy appends the address that it saw. What stands before those may be forged.
        address = forwarded[-proxy_hops:][0].strip()[:64].decode("latin-1") if forwarded else client
        self.address = _network_of(address) if ":" in address else address


@lru_cache(10_000)
def _network_of(address: str) -> str:
    """Without a port. One IPv6 subscriber can use any address of a /64, so that counts as one address."""
    if found := _WITH_PORT.fullmatch(address):
        address = found[1] or found[2] or ""
    try:
        ip = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(ip.ipv4_mapped or f"{int(ip) >> 64:016x}/64")


def client_of(scope: Scope) -> str:
    return str((scope.get("client") or ("",))[0])
