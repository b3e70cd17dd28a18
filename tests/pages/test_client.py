"""static/client.js, imported by a game's page on another origin."""

import asyncio
import json
import random
import re

import pytest

from tests.client import games
from tests.pages.browser import ON_ONE_LOOP, ROOT, TIMEOUT, becomes
from tests.support.waiting import until

pytestmark = ON_ONE_LOOP

START = """async ([origin, options]) => {
    window.live = await import(`${origin}/static/client.js`);
    window.client = new live.Client({ token: window.freshToken, ...options });
    Object.assign(window, { views: {}, stops: {}, errors: [], statuses: [] });
    client.addEventListener("status", () => statuses.push(client.status));
}"""

ASYNCHRONOUS_STORAGE = """async () => {
    const opening = indexedDB.open("saves");
    opening.onupgradeneeded = () => opening.result.createObjectStore("texts");
    await new Promise(resolve => opening.onsuccess = resolve);
    const ask = question => new Promise(resolve => {
        const transaction = opening.result.transaction("texts", "readwrite");
        const request = question(transaction.objectStore("texts"));
        transaction.oncomplete = () => resolve(request.result);
    });
    window.storage = {
        getItem: key => ask(texts => texts.get(key)),
        setItem: (key, text) => ask(texts => texts.put(text, key)),
    };
}"""


class Game:
    def __init__(self, page, board):
        self.run = page.evaluate
        self.board = board

    async def watch(self, name, **query):
        await self.run(
            """([name, query]) => {
                stops[name] = client.watch(query, view => views[name] = view, e => errors.push(e.code));
            }""",
            [name, {"board": self.board} | query],
        )

    async def sees(self, name, scores):
        script = "name => views[name]?.entries.map(entry => [entry.player, entry.score])"
        await becomes(lambda: self.run(script, name), [list(pair) for pair in scores.items()])

    async def hears(self, code):
        await becomes(lambda: self.run("code => errors.includes(code)", code), True)


@pytest.fixture
def start_game(visit, server, network, board):
    async def start(fresh_token=None, **options):
        # The game's page comes from the server's own port, and the client from the proxy's: another origin.
        page = await visit(f"{server.url}/healthz")
        if fresh_token:
            await page.expose_function("freshToken", fresh_token)
        await page.evaluate(START, [network.origin, options])
        return Game(page, board)

    return start


async def test_a_diff_drops_rows_then_inserts_in_order_and_keeps_what_it_omits(start_game):
    game = await start_game()
    view = {"first": 5, "total": 9, "rows": [{"player": player, "score": 1} for player in "abcd"]}
    put = [{"index": 0, "player": "d", "score": 3}, {"index": 2, "player": "e", "score": 1}]
    diff = {"first": 4, "remove": ["b"], "put": put}
    after, untouched = await game.run("([view, diff]) => [live.applyDiff(view, diff), view]", [view, diff])
    assert [row["player"] for row in after["rows"]] == ["d", "a", "e", "c"]
    assert (after["first"], after["total"], after["rows"][0]) == (4, 9, {"player": "d", "score": 3})
    assert untouched == view


@pytest.mark.parametrize("ties", ["earliest", "shared"])
async def test_views_equal_fresh_reads_after_every_burst_of_changes(start_game, arena, ties):
    await arena.create(keep="latest", ties=ties)
    game, chance = await start_game(), random.Random(1)
    await game.watch("top", limit=8)
    await game.watch("page", limit=5, start=7)
    await game.watch("around", view="around", player="p3", radius=2)
    for _ in range(8):
        await arena.score(**{f"p{chance.randrange(20)}": chance.randrange(6) for _ in range(12)})
        await arena.call("DELETE", "/players", player=f"p{chance.randrange(20)}")
        reads = {
            "top": await arena.call("GET", "/top", limit=8),
            "page": await arena.call("GET", "/top", limit=5, start=7),
            "around": await arena.call("GET", "/around", player="p3", radius=2),
        }
        script = "Object.fromEntries(Object.entries(views).map(([name, view]) => [name, view.entries]))"
        await becomes(lambda s=script: game.run(s), {name: read["entries"] for name, read in reads.items()})


async def test_after_a_cut_it_signs_in_and_subscribes_again(start_game, arena, network):
    await arena.create(public=False)
    await arena.score(a=1, b=2)
    game = await start_game(token=(await arena.token("viewer"))["token"])
    await game.watch("top")
    await game.watch("friends", view="friends", players=["a"])
    await game.sees("friends", {"a": 1})
    network.cut()
    await arena.score(a=3)
    await game.sees("top", {"a": 3, "b": 2})
    await becomes(lambda: game.run("statuses"), ["live", "reconnecting", "live"])
    await arena.score(a=4)
    await game.sees("friends", {"a": 4})


async def test_a_connection_that_goes_silent_is_replaced(start_game, arena, network):
    await arena.create()
    game = await start_game(heartbeat=700)
    await game.watch("top")
    await game.sees("top", {})
    network.swallow()
    await arena.score(a=1)
    await game.sees("top", {"a": 1})
    assert "reconnecting" in await game.run("statuses")


async def test_clients_cut_off_together_choose_different_waits(start_game, arena, network):
    await arena.create()
    game = await start_game()
    await game.run(
        """board => Promise.all(Array.from({ length: 8 }, () =>
            new Promise(resolve => new live.Client().watch({ board }, resolve))))""",
        arena.name,
    )
    await game.run("() => { window.waits = []; window.setTimeout = (_, wait) => waits.push(wait); }")
    network.cut()
    await becomes(lambda: game.run("new Set(waits).size"), 8)


async def test_stopping_one_of_two_equal_watches_leaves_the_other(start_game, arena):
    await arena.create()
    game = await start_game()
    await game.watch("stopped")
    await game.watch("kept")
    await game.sees("kept", {})
    await game.run("stops.stopped()")
    await arena.score(a=1)
    await game.sees("kept", {"a": 1})
    await game.sees("stopped", {})


async def test_a_watch_waits_for_its_board_and_outlives_its_deletion(start_game, arena):
    game = await start_game()
    await game.watch("top")
    await game.hears("unknown_board")
    await arena.create()
    await arena.score(a=100)
    await game.sees("top", {"a": 100})
    await game.run("errors.length = 0")
    await arena.call("DELETE")
    await game.hears("unknown_board")
    await arena.create()
    await arena.score(b=1)
    await game.sees("top", {"b": 1})


async def test_a_score_whose_answer_is_lost_counts_once(start_game, arena, network):
    await arena.create(keep="sum", player_submit=True)
    game = await start_game(token=(await arena.token("player", player="a"))["token"])
    network.drop_reply(b'"score":10')
    answer = await game.run("board => client.submit(board, { player: 'a', score: 10 })", arena.name)
    assert (network.dropped, answer["status"], answer["score"]) == (1, "duplicate", 10)


async def test_a_refusal_carries_the_servers_code_and_message(start_game, arena):
    await arena.create()
    game = await start_game(token=(await arena.token("submitter"))["token"])
    code, message = await game.run(
        "board => client.submit(board, { player: 'a', score: 1.5 }).catch(e => [e.code, e.message])",
        arena.name,
    )
    assert code == "invalid"
    assert "decimals" in message


async def test_a_token_function_is_asked_again_before_expiry_and_after_revocation(start_game, arena, api):
    await arena.create(public=False)
    issued = []

    async def fresh_token():
        issued.append(await arena.token("viewer", ttl=3600 if issued else 3))
        return issued[-1]["token"]

    game = await start_game(fresh_token)
    await game.watch("top")
    await until(lambda: len(issued) >= 2, TIMEOUT)
    await arena.score(a=1)
    await game.sees("top", {"a": 1})
    count = len(issued)
    await api.delete(f"/v1/tokens/{issued[-1]['id']}")
    await until(lambda: len(issued) > count, TIMEOUT)
    await arena.score(a=2)
    await game.sees("top", {"a": 2})


async def test_the_manuals_example_scores_as_the_same_guest_each_time(start_game, arena, network):
    await arena.create(keep="sum", guests=True, player_submit=True)
    example = re.findall(r"```js\n(.*?)```", (ROOT / "docs/javascript-client.md").read_text(), re.DOTALL)[0]
    game = await start_game()
    for _ in range(2):
        await game.run(
            "code => import(URL.createObjectURL(new Blob([code], { type: 'text/javascript' })))",
            example.replace("https://scores.example.com", network.origin).replace("arena", arena.name),
        )
    assert [(e["name"], e["score"]) for e in (await arena.call("GET", "/top"))["entries"]] == [("Ada", 240)]


async def test_a_guest_plays_where_storage_is_blocked(start_game, arena):
    await arena.create(keep="sum", guests=True, player_submit=True)
    game = await start_game()
    script = """async board => {
        const refuse = () => { throw new DOMException("Access is denied", "SecurityError"); };
        Object.defineProperty(window, "localStorage", { get: refuse });
        const guest = new live.Client({ guest: true });
        await guest.submit(board, { score: 1 });
        const queue = guest.openQueue();
        const outcome = await queue.add(board, { score: 2 });
        return [outcome.score, queue.saved, queue.length];
    }"""
    assert await game.run(script, arena.name) == [3, False, 0]


async def test_a_guest_and_their_queue_outlast_a_visit_in_an_asynchronous_storage(start_game, arena):
    await arena.create(keep="latest", guests=True, player_submit=True)
    game = await start_game()
    await game.run(ASYNCHRONOUS_STORAGE)
    first_visit = """async board => {
        const guest = new live.Client({ guest: true, storage });
        const queue = guest.openQueue();
        const { player } = await queue.add(board, { score: 1 });
        guest.close();
        for (const score of [2, 3, 4]) queue.add(board, { score });
        const length = queue.length;
        await queue.flush().catch(() => {});
        return [player, length, queue.saved];
    }"""
    player, *queue = await game.run(first_visit, arena.name)
    assert queue == [3, True]
    second_visit = """async board => {
        const settled = [];
        const onSettled = ({ outcome }) => settled.push([outcome.player, outcome.status, outcome.score]);
        const queue = new live.Client({ guest: true, storage }).openQueue({ onSettled });
        await queue.add(board, { score: 5 });
        return [settled, queue.length];
    }"""
    assert await game.run(second_visit, arena.name) == [[[player, "applied", n] for n in (2, 3, 4, 5)], 0]


@pytest.mark.parametrize("storage", ["localStorage", "storage"])
async def test_what_version_0_2_saved_is_sent_unasked(start_game, arena, api, network, storage):
    await arena.create(guests=True, player_submit=True)
    secret = "0123456789abcdef" * 2
    player = (await api.post("/v1/guests", json={"secret": secret})).json()["player"]
    item = {"board": arena.name, "submission": {"score": 7, "source": "f" * 32, "sequence": 9}}
    saved = {
        f"live-guest {network.origin}": secret,
        f"live-queue {network.origin}": json.dumps({"source": "f" * 32, "sequence": 9, "items": [item]}),
    }
    game = await start_game()
    await game.run(ASYNCHRONOUS_STORAGE)
    script = """async ([name, saved]) => {
        const storage = window[name];
        for (const [key, text] of Object.entries(saved)) await storage.setItem(key, text);
        const guest = new live.Client({ guest: true, storage });
        const { outcome } = await new Promise(onSettled => guest.openQueue({ onSettled }));
        return [outcome.player, outcome.score];
    }"""
    assert await game.run(script, [storage, saved]) == [player, 7]


@pytest.mark.parametrize("failing", ["getItem", "setItem"])
async def test_a_storage_that_rejects_is_left_as_it_was_and_the_game_goes_on(start_game, arena, failing):
    await arena.create(keep="sum", guests=True, player_submit=True)
    game = await start_game()
    script = """async ([board, failing]) => {
        const written = [];
        const storage = { getItem: async () => null, setItem: async key => written.push(key) };
        storage[failing] = () => Promise.reject(new Error("The disk is away."));
        const queue = new live.Client({ guest: true, storage }).openQueue();
        const outcomes = await Promise.all([1, 2].map(score => queue.add(board, { score })));
        return [outcomes.map(({ score }) => score), queue.saved, queue.length, written];
    }"""
    assert await game.run(script, [arena.name, failing]) == [[1, 3], False, 0, []]


async def test_two_tabs_share_a_queue_and_each_hears_of_its_own_scores(start_game, arena):
    await arena.create(keep="sum", guests=True, player_submit=True)
    game = await start_game()
    script = """async board => {
        const queues = [0, 1].map(() => new live.Client({ guest: true }).openQueue());
        const added = [1, 10, 100, 1000].map((score, i) => queues[i % 2].add(board, { score }));
        const outcomes = await Promise.all(added);
        return [new Set(outcomes.map(outcome => outcome.player)).size, queues[0].length];
    }"""
    assert await game.run(script, arena.name) == [1, 0]
    assert [entry["score"] for entry in (await arena.call("GET", "/top"))["entries"]] == [1111]


# As with `localStorage` in two processes, a tab sees the other's write only when `spread` is called.
TWO_TABS = """async ({ isAsynchronous, token }) => {
    const copies = [new Map(), new Map()];
    const lagging = copy => ({ getItem: key => copy.get(key), setItem: (key, text) => copy.set(key, text) });
    window.storages = copies.map(copy => isAsynchronous ? storage : lagging(copy));
    window.spread = (from) => copies[from].forEach((text, key) => {
        copies[1 - from].set(key, text);
        dispatchEvent(new StorageEvent("storage", { key }));
    });
    window.tabs = storages.map(storage => new live.Client({ token, storage }));
    window.queues = tabs.map((tab, number) => (number && spread(0), tab.openQueue()));
    await Promise.all(queues.map(queue => queue.flush()));
}"""


@pytest.mark.parametrize("is_asynchronous", [False, True], ids=["lagging", "asynchronous"])
async def test_scores_that_two_tabs_add_in_one_instant_outlast_both(start_game, arena, api, is_asynchronous):
    await arena.create(keep="sum", player_submit=True)
    request = {"role": "player", "player": "ada", "boards": [arena.name]}
    token = (await api.post("/v1/tokens", json=request)).json()["token"]
    game = await start_game()
    await game.run(ASYNCHRONOUS_STORAGE)
    await game.run(TWO_TABS, {"isAsynchronous": is_asynchronous, "token": token})
    count_numbered_tabs = "async () => (await navigator.locks.query()).held.length"
    await becomes(lambda: game.run(count_numbered_tabs), 2)
    script = """async ([board, token]) => {
        const [online, now] = [fetch, Date.now()];
        window.fetch = () => Promise.reject(new TypeError("offline"));
        Date.now = () => now;
        queues.forEach((queue, number) => queue.add(board, { score: 10 ** number }));
        await Promise.allSettled(queues.map(queue => queue.flush()));
        spread(1);
        tabs.forEach(tab => tab.close());
        window.fetch = online;
        await new live.Client({ token, storage: storages[0] }).openQueue().flush();
    }"""
    await game.run(script, [arena.name, token])
    assert [entry["score"] for entry in (await arena.call("GET", "/top"))["entries"]] == [11]


async def test_the_packed_package_runs_in_a_browser_and_passes_on_unknown_fields(
    visit, server, arena, tmp_path
):
    await arena.create(guests=True, player_submit=True)
    project = await asyncio.to_thread(games.build_typescript, tmp_path)
    page = await visit(f"{server.url}/healthz")
    await page.route("**/game.js", lambda route: route.fulfill(path=project / "game.js"))
    package = project / "node_modules/live-leaderboard/client.js"
    await page.route("**/package.js", lambda route: route.fulfill(path=package))
    await page.add_script_tag(type="importmap", content='{"imports": {"live-leaderboard": "/package.js"}}')
    script = """async board => {
        // Stands in for a newer server, which says more in each message.
        const parse = JSON.parse;
        JSON.parse = text => parse(text.replace('"type":"snapshot"', '$&,"novel":7'));
        const { Game } = await import("/game.js");
        const game = new Game(said => window.view = said.view);
        await game.obey({ do: "connect", url: location.origin, guest: true });
        await game.obey({ do: "watch", board, view: "around" });
        return game.obey({ do: "submit", board, score: 5 });
    }"""
    assert await page.evaluate(script, arena.name) == {"answer": ["applied", 5, None]}
    await becomes(lambda: page.evaluate("[window.view?.scores, window.view?.novel]"), [[5], 7])


async def test_closing_frees_the_socket(start_game, arena):
    async def viewers():
        await asyncio.sleep(0.1)
        return (await arena.call("GET", "/status"))["viewers"]

    await arena.create()
    game = await start_game()
    await game.watch("top")
    await becomes(viewers, 1)
    await game.run("client.close()")
    await becomes(viewers, 0)
    assert await game.run("statuses") == ["live", "closed"]
