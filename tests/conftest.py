import signal
import uuid

import pytest

from tests.support.server import Server
from tests.support.services import Postgres

pytest.register_assert_rewrite("tests.model", "tests.api.agreement")

# A run started in the background ignores SIGINT, and so would every command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """`live serve` with default settings, shared by every test that does not disturb it."""
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
async def api(server):
    """An HTTP client of `server` that holds the admin key."""
    async with server.client() as client:
        yield client


@pytest.fixture
def board():
    """The name of a board that does not exist yet."""
    return f"board-{uuid.uuid4().hex[:12]}"


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """No test cuts the power, so it need not wait for the disk."""
    with Postgres(tmp_path_factory.mktemp("postgres"), "-c", "fsync=off") as postgres:
        yield postgres


def pytest_collection_modifyitems(items):
    """Suites with long files go first, so that parallel runs end on short ones and finish together."""
    slow = ["faults", "model", "pages", "ops", "bench", "api"]

    def place(item):
        suite = item.path.parent.name
        return slow.index(suite) if suite in slow else len(slow)

    items.sort(key=place)
