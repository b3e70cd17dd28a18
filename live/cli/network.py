"""Listening sockets, how many a process may hold, and the addresses that reach them."""

import errno
import ipaddress
import resource
import socket
import sys
from collections.abc import Iterable
from contextlib import suppress

import ifaddr

from live.errors import Misconfigured, quoted

BACKLOG = 65535
SPARE_FILES = 2048
"""Kept for HTTP, Redis and the record when WebSockets are at their cap."""

VIRTUAL_INTERFACES = (
    "docker",
    "br-",
    "bridge",
    "veth",
    "virbr",
    "vbox",
    "vmnet",
    "tun",
    "utun",
    "wg",
    "tailscale",
)


def listen(host: str, port: int, count: int) -> list[socket.socket]:
    """A listening socket for each worker.

    Workers that share one socket fill unevenly, so on Linux, which spreads connections over them,
    each gets its own with SO_REUSEPORT. That option would also let us share the port with another
    server unnoticed, so the port is first bound without it.
    """
    family = socket.AF_INET6 if ":" in host else socket.AF_INET

    def bind(port: int, reuse_port: bool) -> socket.socket:
        return socket.create_server(
            (host, port), family=family, backlog=BACKLOG, reuse_port=reuse_port, dualstack_ipv6=host == "::"
        )

    try:
        first = bind(port, reuse_port=False)
        if count == 1 or sys.platform != "linux":
            return [first] * count
        with first:
            port = first.getsockname()[1]
        return [bind(port, reuse_port=True) for _ in range(count)]
    except (OSError, ValueError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise Misconfigured(
                f"port {port} is in use: stop what is using it, or choose another --port"
            ) from None
        raise Misconfigured(f"cannot listen on --host {quoted(host)} --port {port}: {error}") from None


def fit_sockets(wanted: int) -> int:
    """Raises the limit on open files, and returns how many of the wanted WebSockets fit under it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS calls its hard limit infinite, but refuses more than a figure that can be as low as 10,240.
    for limit in (hard, wanted + SPARE_FILES, 10_240):
        if soft < limit < resource.RLIM_INFINITY % 2**64:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
                soft = limit
    return min(wanted, soft - min(SPARE_FILES, soft // 2))


def local_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def lan_url(listener: socket.socket) -> str | None:
    """Where other devices reach this listener, if they can."""
    host, port = listener.getsockname()[:2]
    bound = ipaddress.ip_address(host)
    if not bound.is_unspecified:
        return None if bound.is_loopback else local_url(listener)
    address = lan_address(
        (adapter.name, ip.ip)
        for adapter in ifaddr.get_adapters()
        for ip in adapter.ips
        if isinstance(ip.ip, str)
    )
    return address and f"http://{address}:{port}"


def lan_address(interfaces: Iterable[tuple[str, str]]) -> str | None:
    """Of these interfaces' names and IPv4 addresses, the address that a phone is likeliest to reach."""
    candidates = [
        (name.startswith(VIRTUAL_INTERFACES), not address.is_private, index, text)
        for index, (name, text) in enumerate(interfaces)
        if not (address := ipaddress.ip_address(text)).is_loopback and not address.is_link_local
    ]
    return min(candidates)[-1] if candidates else None
