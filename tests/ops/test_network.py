import pytest

from live.cli import network
from live.errors import Misconfigured


@pytest.mark.parametrize("workers", [1, 2])
def test_a_port_that_another_servers_workers_share_is_refused(workers):
    first, second = network.listen("127.0.0.1", 0, 2)
    with first, second:
        assert first.getsockname() == second.getsockname()
        port = first.getsockname()[1]
        with pytest.raises(Misconfigured, match=f"port {port} is in use.*--port"):
            network.listen("127.0.0.1", port, workers)


def test_a_listener_on_loopback_has_no_lan_address():
    [listener] = network.listen("127.0.0.1", 0, 1)
    with listener:
        assert network.lan_url(listener) is None


@pytest.mark.parametrize(
    ("interfaces", "address"),
    [
        ({"lo": "127.0.0.1", "docker0": "172.17.0.1", "wlan0": "192.168.1.20"}, "192.168.1.20"),
        ({"utun3": "10.8.0.2", "en5": "169.254.3.4", "en0": "10.0.0.7"}, "10.0.0.7"),
        ({"eth0": "100.64.0.9", "eth1": "192.168.0.2"}, "192.168.0.2"),
        ({"lo": "127.0.0.1"}, None),
    ],
)
def test_the_lan_address_is_that_of_a_real_interface(interfaces, address):
    assert network.lan_address(interfaces.items()) == address
