"""The rule for a webhook's address. These functions are pure: nothing is looked up or connected to."""

import pytest

from live.errors import Invalid
from live.events.webhooks.destinations import check, is_public

PRIVATE = """0.0.0.0 10.0.0.1 100.64.0.1 127.0.0.1 169.254.0.1 172.16.0.1 192.0.0.9 192.168.1.1 198.18.0.1
    224.0.0.1 255.255.255.255 :: ::1 fc00::1 fe80::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1
    64:ff9b::10.0.0.1 2002:a00:1:: 2001::1"""


@pytest.mark.parametrize("address", PRIVATE.split())
def test_a_private_address_is_for_the_admin_alone(address):
    url = f"https://[{address}]/" if ":" in address else f"https://{address}/"
    assert not is_public(address)
    check(url, trusted=True)
    with pytest.raises(Invalid, match="private"):
        check(url, trusted=False)


@pytest.mark.parametrize("address", ["11.0.0.1", "172.32.0.1", "2600::1", "64:ff9b::11.0.0.1"])
def test_the_rest_are_public(address):
    assert is_public(address)


def test_a_host_needs_https():
    check("https://example.com/hook", trusted=False)
    check("http://example.com/hook", trusted=True)
    with pytest.raises(Invalid, match="https"):
        check("http://example.com/hook", trusted=False)


@pytest.mark.parametrize(
    "url", ["", "secret", "ftp://a/secret", "https:///secret", "https://a:x/secret", "https://a/secret\r\nb"]
)
def test_what_is_no_url_is_refused_without_being_quoted(url):
    with pytest.raises(Invalid, match="cannot be read") as caught:
        check(url, trusted=True)
    assert "secret" not in caught.value.message
