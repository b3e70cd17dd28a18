"""The saved queue of each client."""

import shutil

import pytest

from live.client import LiveError
from tests.client.games import Refused
from tests.client.test_every_client import OPEN_TO_GUESTS, player_token
from tests.support.process import free_port


async def with_queue(starting):
    game = await starting
    await game("open_queue")
    return game


async def test_offline_scores_outlast_a_crash_and_count_once_in_order(
    start_game, server, proxy, client, board, tmp_path, tmp_path_factory
):
    await client.put_board(board, keep="sum", **OPEN_TO_GUESTS)
    proxy.point_at(free_port())
    offline = await with_queue(start_game(proxy.origin, guest=True))
    for name, score in [(board, 1), (board, 0.5), ("no-such-board", 1), (board, 10), (board, 100)]:
        await offline("add", board=name, score=score)
    with pytest.raises(Refused, match=r"unavailable|network"):
        await offline("flush")
    assert await offline("waiting") == 5
    await offline.kill()
    backup = tmp_path_factory.mktemp("backup")
    proxy.point_at(server.port)

    online = await start_game(proxy.origin, guest=True)
    await online("player")
    shutil.copytree(tmp_path, backup, dirs_exist_ok=True)
    proxy.drop_reply(b"/scores")
    await online("open_queue")
    assert await online.has_settled(5) == [
        ["duplicate", 1, None],
        ["rejected", None, "invalid"],
        ["rejected", None, "unknown_board"],
        ["applied", 11, None],
        ["applied", 111, None],
    ]
    assert await online("add", board=board, score=1000, wait=True) == ["applied", 1111, None]
    assert await online("waiting") == 0
    await online.quit()

    shutil.copytree(backup, tmp_path, dirs_exist_ok=True)
    restored = await with_queue(start_game(proxy.origin, guest=True))
    assert await restored("add", board=board, score=10_000, wait=True) == ["applied", 11_111, None]


async def test_scores_wait_for_a_good_token_of_their_own_player(start_game, server, client, board):
    await client.put_board(board, keep="sum", player_submit=True)
    revoked, ada, bo = [await player_token(client, board, player) for player in ("ada", "ada", "bo")]
    await client.revoke_token(revoked.id)
    game = await with_queue(start_game(server.url, token=revoked.token))
    await game("add", board=board, score=1)
    with pytest.raises(Refused, match="token_revoked"):
        await game("flush")
    await game.quit()

    game = await with_queue(start_game(server.url, token=bo.token))
    await game("add", board=board, score=20)
    with pytest.raises(Refused, match="unauthorized"):
        await game("flush")
    assert await game("waiting") == 1
    await game.kill()

    game = await with_queue(start_game(server.url, token=ada.token))
    await game("flush")
    assert [(e.player, e.score) for e in (await client.top(board)).entries] == [("bo", 20), ("ada", 1)]


@pytest.mark.parametrize(
    "program", ["python", pytest.param("mono", marks=pytest.mark.outside)], indirect=True
)
async def test_a_second_run_cannot_open_a_queues_file(start_game, server):
    await with_queue(start_game(server.url))
    with pytest.raises(Refused, match="conflict"):
        await with_queue(start_game(server.url))


async def test_a_backends_queue_sends_for_anyone(client, board, tmp_path):
    await client.put_board(board)
    settled = []
    queue = client.open_queue(tmp_path / "queue", settled.append)
    with pytest.raises(LiveError, match="player is missing"):
        queue.add(board, 1)
    queue.add(board, 1.5, player="ada")
    outcome = await queue.add(board, 2, player=7, at="2024-01-02T10:00:00Z")
    assert (outcome.player, outcome.at.year) == ("7", 2024)
    assert "decimals" in settled[0].error.message


async def test_a_file_that_is_no_queue_is_named_and_left_alone(client, tmp_path):
    (file := tmp_path / "save").write_text("a saved game")
    with pytest.raises(LiveError, match="save cannot be opened as a queue"):
        client.open_queue(file)
    assert file.read_text() == "a saved game"
