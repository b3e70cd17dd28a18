"""The event feed, as Server-Sent Events and as a view."""

from tests.api.caller import eventually, ladder
from tests.support.waiting import until


def story(events):
    return [(event["event"], event["entry"]["player"]) for event in events if "entry" in event]


async def test_the_feed_tells_the_state_then_each_newcomer_to_the_top_ten_and_each_leader(anywhere):
    board = await anywhere.create(public=True)
    await board.fill({player: score * 10 for player, score in ladder(12).items()})
    top = await board.entries(limit=10)
    async with board.anonymous.feed() as events, board.anonymous.watch("events") as view:
        state = {"event": "state", "board": await board.get(), "period": "all", "total": 12, "entries": top}
        assert events[0].items() >= state.items()
        for player, score in [("p1", 130), ("p12", 21), ("p9", 115), ("p11", 55)]:
            await board.submit(player, score)
        for heard in (events, view.messages):  # They may be on different workers.
            await eventually(lambda heard=heard: story(heard), [("top10", "p11")])
        await board.submit("p2", 200)
        for heard in (events, view.messages):
            await eventually(lambda heard=heard: story(heard), [("top10", "p11"), ("leader", "p2")])
            assert (heard[-1]["entry"]["rank"], heard[-1]["previous"]["player"]) == (1, "p1")


async def test_a_groups_feed_tells_only_of_that_group(admin):
    board = await admin.create()
    async with board.feed(group="eu") as events:
        await board.submit("A", 100)
        await board.submit("B", 1, groups=["eu"])
        leader = await until(lambda: next((event for event in events if event["event"] == "leader"), None))
        assert (leader["entry"]["player"], leader["previous"]) == ("B", None)
        assert {player for _, player in story(events)} == {"B"}


async def test_a_name_cannot_forge_an_event(admin):
    board, name = await admin.create(), 'x\n\nevent: thaw\ndata: {"event": "thaw"}\r\n\r\n'
    async with board.feed() as events:
        await board.submit(name, 1, name=name)
        await until(lambda: ("leader", name) in story(events))
        assert {event["entry"]["name"] for event in events[1:]} == {'x event: thaw data: {"event": "thaw"}'}


async def test_new_settings_bring_a_new_state_and_the_feed_counts_as_a_viewer(admin):
    board = await admin.create()

    async def viewers():
        return (await board.get("status"))["viewers"]

    async with board.feed() as events:
        await board.update(title="Final")
        await eventually(lambda: [event["event"] for event in events], ["state", "state"])
        await eventually(viewers, 1)
    await eventually(viewers, 0)
