"""The README and the guides, followed against a real server."""

import re
import sqlite3
from contextlib import closing

import httpx
import psycopg
import pytest
from playwright.async_api import expect

from tests.docs.runner import Terminal
from tests.pages.browser import ON_ONE_LOOP
from tests.pages.conftest import chromium, visit  # noqa: F401
from tests.support.server import Server
from tests.support.services import Redis

# The columns of Nakama's table that the guide reads, with their types there.
NAKAMA_RECORDS = """
CREATE TABLE leaderboard_record (leaderboard_id varchar(128), owner_id uuid, username varchar(128),
    score bigint, subscore bigint, metadata jsonb, update_time timestamptz, expiry_time timestamptz);
INSERT INTO leaderboard_record VALUES
    ('season_points', gen_random_uuid(), 'Ada, "the first"', 90, 1, '{"car": "red"}', now(), 'epoch'),
    ('season_points', gen_random_uuid(), 'Bo', 90, 2, '{}', now(), now() + interval '1 day'),
    ('season_points', gen_random_uuid(), NULL, 7, 0, '{}', '2024-03-25 14:30Z', 'epoch'),
    ('season_points', gen_random_uuid(), 'Last week', 99, 0, '{}', now(), now() - interval '1 day'),
    ('another', gen_random_uuid(), 'Elsewhere', 99, 0, '{}', now(), 'epoch')
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The guides name their boards, so they do not share the other tests' server."""
    with Server(tmp_path_factory.mktemp("guides")) as server:
        yield server


@pytest.fixture
def terminal(server, tmp_path):
    return Terminal(server, tmp_path)


def entries(server, board):
    with server.client(httpx.Client) as client:
        return client.get(f"/v1/boards/{board}/top").json()["entries"]


def test_the_readme_submits_a_score(terminal):
    terminal.follow("README.md")


@ON_ONE_LOOP
async def test_a_game_with_no_backend_plays_from_a_saved_file(terminal, server, visit):  # noqa: F811
    guide = "docs/guides/no-backend.md"
    terminal.follow(guide)
    game = terminal.folder / "game.html"
    html, calls = re.findall(r"```(?:html|js)\n(.*?)```", terminal.read(guide), re.DOTALL)
    rest = f"window.rest = async () => {{ {calls} return new TextDecoder().decode(ghost); }};"
    game.write_text(html.replace("</script>", f"{rest}</script>"))
    page = await visit(game.as_uri())
    async with page.expect_response(lambda response: response.request.method == "PUT"):
        await page.get_by_role("button", name="Play").click()
    await expect(page.locator("#result")).to_contain_text("New best")
    (entry,) = entries(server, "race.track-forest")
    await expect(page.locator("#board")).to_have_text(f"1. Ada {entry['score']:.3f}")
    assert await page.evaluate("rest()") == "the keys that were pressed"
    await expect(page.frame_locator("iframe").get_by_role("table")).to_contain_text("Ada King")
    assert await page.evaluate("rest().catch((error) => error.code)") == "no_attempts_left"


def test_a_game_with_a_backend_gets_totals_leagues_clans_a_rolling_board_and_a_challenge(tmp_path):
    """It names a player on every board, so it has a server to itself."""
    (tmp_path / "server").mkdir()
    with Server(tmp_path / "server") as server:
        Terminal(server, tmp_path).follow("docs/guides/backend.md")


def test_rules_are_kept_in_a_file(terminal):
    terminal.follow("docs/rules-in-git.md")


def test_rewards_are_paid_once_though_the_payer_is_killed_and_a_winner_erased(terminal):
    terminal.follow("docs/guides/paying-rewards.md")


def test_a_deployment_is_checked_and_backed_up(terminal):
    terminal.follow("docs/guides/deploying.md")
    with closing(sqlite3.connect(terminal.folder / "first-backup.db")) as backup:
        assert ("smoke-test",) not in backup.execute("SELECT board FROM standings").fetchall()


def test_scores_move_from_a_sorted_set_and_from_nakama(terminal, server, postgres):
    database = postgres.new_database()
    with psycopg.connect(database) as connection:
        connection.execute(NAKAMA_RECORDS)
    with Redis(terminal.folder) as redis:
        redis.call("ZADD", "highscores", 1200, "ada", 1200, "zoë b", 5, "007")
        terminal.follow("docs/guides/moving.md", OLD_REDIS=redis.url, NAKAMA_DATABASE=database)
    moved = [(entry["player"], entry["score"]) for entry in entries(server, "highscores")]
    assert moved == [("zoë b", 1200), ("ada", 1200), ("007", 5)]
    bo, ada, nameless = entries(server, "season_points")
    assert (bo["name"], bo["score"], bo["subscores"]) == ("Bo", 90, [2])
    assert (ada["name"], ada["meta"]) == ('Ada, "the first"', {"car": "red"})
    assert nameless["at"].startswith("2024-03-25T14:30:00")
