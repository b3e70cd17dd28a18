"""Scores from before there were attempts, which a host goes on to put right."""

from tests.api.caller import Board


async def withdraw(board, player):
    return await board.post("corrections", {"player": player, "withdraw": True})


async def make_attempts(admin):
    for keep in ("best", "sum"):
        board = await admin.create(f"old-{keep}", keep=keep)
        for player in ("plain", "banned", "corrected"):
            for score in (5, 70):
                await board.submit(player, score, groups=["eu"])
        await board.post("bans", {"player": "banned"})
        await board.delete("bans", player="banned")
        await board.post("scores", {"player": "plain", "score": 900}, log=True)
        await board.post("corrections", {"player": "corrected", "score": 60})


async def check_attempts(admin):
    for keep, two in ("best", 70), ("sum", 75):
        board = Board(admin, f"old-{keep}")
        listed = (await board.get("attempts", player="plain"))["attempts"]
        assert [(each["score"], each.get("groups")) for each in listed] == [
            (900, None),
            (70, ["eu"]),
            (5, ["eu"]),
        ]
        await board.put(f"attempts/{listed[1]['id']}", {"state": "withdrawn"})
        (line,) = (await board.get("log", actions="score"))["log"]
        await board.post(f"log/{line['id']}/undo")
        await withdraw(board, "banned")
        await withdraw(board, "corrected")
        for group in (None, "eu"):
            assert dict(await board.scores(group=group)) == {"plain": 5, "banned": 5, "corrected": two}
