"""Where a webhook may send. The admin key may name any URL, and a host only `https` at a public address."""

from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from yarl import URL

from live.errors import Invalid

_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_SPECIAL = [
    *map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16", "3fff::/20")),
    ip_network("168.63.129.16/32"),  # Azure's platform services, which are private to each machine.
]
"""Tunnels and reserved ranges, which some versions of Python count as global."""


def is_public(text: str) -> bool:
    address = ip_address(text)
    if address in _NAT64:
        address = IPv4Address(address.packed[-4:])
    if isinstance(address, IPv6Address) and address not in _UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in net for net in _SPECIAL)


def check(text: str, trusted: bool) -> None:
    """Raises Invalid, without quoting the URL, which is often a secret. A name is judged on connecting."""
    try:
        url = URL(text)
        host = (url.raw_host or "").encode("idna").decode()
    except ValueError:
        host = ""
    if not host or url.scheme not in ("http", "https") or not text.isprintable() or " " in text:
        raise Invalid(
            "url cannot be read: expected one such as https://example.com/hook", "url", "unreadable"
        )
    if trusted:
        return
    if url.scheme != "https":
        raise Invalid(
            "url starts with http: expected https, unless the admin key sets it", "url", "not_https"
        )
    with suppress(ValueError):  # Then it is a name.
        if not is_public(host):
            message = "url is at a private address: expected a public one, unless the admin key sets it"
            raise Invalid(message, "url", "private_address")
