"""The few headers that matter, read in one pass."""

from starlette.types import Scope


class Headers:
    __slots__ = ("accepts_binary", "address", "credential", "sends_binary")

    def __init__(self, scope: Scope, proxy_hops: int) -> None:
        self.credential: bytes | None = None
        self.sends_binary = self.accepts_binary = False
        forwarded: list[bytes] = []
        for name, value in scope["headers"]:
            if name == b"authorization":
                self.credential = value[7:].strip() if value[:7].lower() == b"bearer " else b"?"
            elif name == b"content-type":
                self.sends_binary = b"msgpack" in value
            elif name == b"accept":
                self.accepts_binary = b"msgpack" in value
            elif proxy_hops and name == b"x-forwarded-for":
                forwarded += value.split(b",")
        # Each trusted proxy appends the address that it saw. What stands before those may be forged.
        if forwarded:
            self.address = forwarded[-proxy_hops:][0].strip().decode("latin-1")
        else:
            self.address = (scope.get("client") or ("",))[0]
