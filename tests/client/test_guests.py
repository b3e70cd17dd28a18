"""A guest's recovery code, erasure and name, in each client."""

import asyncio
from urllib.parse import quote

import pytest

from tests.client.games import TIMEOUT, Refused
from tests.client.test_every_client import OPEN_TO_GUESTS
from tests.client.test_queue import with_queue
from tests.support.process import free_port
from tests.support.waiting import until

# The secrets are of the kinds that version 0.2 saved: JavaScript's and Python's, C#'s, and a game's own.
# Every client writes and reads these same codes, so a code moves between any two of them.
CODES = {
    "0123456789abcdef" * 2: "10123-45678-9ABCD-EF012-34567-89ABC-DEFFA-4A69E",
    "q83vEjRWeJC+/wABAgMEBQ==": "27138-33764-56A52-57654-A432B-2F774-14241-674D4-54251-3D3DB-E1A28-2",
    "Zoë\u2019s own secret": "25A6F-C3ABE-28099-73206-F776E-20736-56372-6574D-85897-A",
}
SECRET, CODE = next(iter(CODES.items()))


@pytest.fixture
def secret_file(program, tmp_path, proxy):
    return tmp_path / (quote(f"live-guest {proxy.origin}", safe="") if program[0] == "node" else "guest")


@pytest.fixture
async def arena(client, board):
    await client.put_board(board, keep="sum", names={"deny": ["ass"]}, **OPEN_TO_GUESTS)
    return board


async def scores(client, board):
    return {entry.player: entry.score for entry in (await client.top(board)).entries}


def saved_in(folder):
    return b"".join(file.read_bytes() for file in folder.iterdir())


async def test_a_saved_secret_has_one_code_that_is_read_however_it_is_typed(
    start_game, proxy, client, secret_file
):
    for secret, code in CODES.items():
        secret_file.write_text(secret)
        game = await start_game(proxy.origin, guest=True)
        assert await game("recovery_code") == code
    for secret, code in CODES.items():
        typed = " " + code.lower().replace("-", " \u2013 ").replace("0", "o").replace("1", "l") + "\n"
        assert await game("recover", code=typed) == (await client.guest(secret)).player
        assert secret_file.read_text() == secret

    player = await game("player")
    for mistake in "", "hello", CODE[:-1], CODE[6:], CODE.replace("23", "32", 1), CODE.replace("A", "G"):
        with pytest.raises(Refused, match="invalid"):
            await game("recover", code=mistake)
    assert await game("player") == player


async def test_recovery_sends_the_former_guests_scores_first_and_views_follow(
    start_game, server, proxy, client, arena
):
    recovered = (await client.guest(SECRET)).player
    await client.submit(arena, recovered, 100)
    proxy.point_at(free_port())
    game = await with_queue(start_game(proxy.origin, guest=True, retry_for=0))
    former_code = await game("recovery_code")
    await game("add", board=arena, score=1)
    with pytest.raises(Refused, match=r"unavailable|network"):
        await game("recover", code=CODE)
    assert (await game("recovery_code"), await game("waiting")) == (former_code, 1)

    proxy.point_at(server.port)
    assert await game("recover", code=CODE) == recovered
    assert await game("add", board=arena, score=10, wait=True) == ["applied", 110, None]
    await game("watch", board=arena, view="around", radius=0)
    await game.sees(ranks=[[1, recovered]])
    former = await game("recover", code=former_code)
    await game.sees(ranks=[[2, former]])
    assert await scores(client, arena) == {recovered: 110, former: 1}


async def test_an_erasure_begun_offline_is_finished_and_no_queued_score_undoes_it(
    start_game, server, proxy, client, arena, secret_file, tmp_path
):
    game = await with_queue(start_game(proxy.origin, guest=True, retry_for=0))
    erased, secret = await game("player"), secret_file.read_text()
    await game("add", board=arena, score=1, name="Adalovelace", wait=True)
    await game("watch", board=arena, view="around", radius=0)
    await game.sees(ranks=[[1, erased]])
    proxy.point_at(free_port())
    await game("add", board=arena, score=10, name="Adalovelace")
    with pytest.raises(Refused, match=r"unavailable|network"):
        await game("erase")
    assert (await game.has_settled(2))[1] == ["rejected", None, "guest_changed"]

    proxy.point_at(server.port)
    assert await game("add", board=arena, score=100, wait=True) == ["applied", 100, None]
    await game.sees(ranks=[[1, player := await game("player")]])
    assert await scores(client, arena) == {player: 100}
    assert [trace for trace in (erased, secret, "Adalovelace") if trace.encode() in saved_in(tmp_path)] == []


@pytest.mark.parametrize("change", ["recover", "erase"])
async def test_a_change_of_guest_reaches_a_queue_that_is_not_open(
    start_game, server, proxy, client, arena, tmp_path, change
):
    proxy.point_at(free_port())
    offline = await with_queue(start_game(proxy.origin, guest=True))
    await offline("add", board=arena, score=1, name="Adalovelace")
    await offline.kill()

    proxy.point_at(server.port)
    game = await start_game(proxy.origin, guest=True)
    former = await game("player")
    await (game("recover", code=CODE) if change == "recover" else game("erase"))
    await game("open_queue")
    assert await game("add", board=arena, score=10, wait=True) == ["applied", 10, None]
    assert await game.has_settled(1) == [["applied", 10, None]]
    kept = {former: 1} if change == "recover" else {}
    assert await scores(client, arena) == {await game("player"): 10, **kept}
    assert kept or b"Adalovelace" not in saved_in(tmp_path)


async def test_an_erasure_whose_answer_is_lost_is_finished_by_the_next_run(
    start_game, proxy, client, arena, secret_file, tmp_path
):
    game = await start_game(proxy.origin, guest=True, retry_for=0)
    await game("submit", board=arena, score=1)
    secret = secret_file.read_bytes()
    proxy.withhold_reply(b"DELETE")
    erasing = asyncio.create_task(game("erase"))
    await until(lambda: proxy.swallowed, TIMEOUT)
    erasing.cancel()
    await game.kill()
    assert secret in saved_in(tmp_path)

    game = await start_game(proxy.origin, guest=True)
    await game("submit", board=arena, score=10)
    assert await scores(client, arena) == {await game("player"): 10}
    secrets = secret, secret_file.read_bytes()
    await game("erase")
    assert await scores(client, arena) == {}
    assert [secret for secret in secrets if secret in saved_in(tmp_path)] == []


async def test_a_refused_name_is_a_warning_and_the_name_chosen_first_stays(start_game, proxy, client, arena):
    game = await with_queue(start_game(proxy.origin, guest=True))
    await game("rename", name="Ada")
    *outcome, message = await game("submit", board=arena, score=1, name="Cassie")
    assert outcome == ["applied", 1, None, "name_refused"]
    assert "Cassie" in message
    proxy.drop_reply(b"/scores")
    await game("add", board=arena, score=10, name="Cassie")
    assert await game.has_settled(1) == [["duplicate", 11, None, "name_refused", message]]
    assert (await client.rank(arena, await game("player"))).name == "Ada"
    assert await game("standings") == {arena: 1}
