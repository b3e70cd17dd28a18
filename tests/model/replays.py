"""Replays in a game. The server drops one a moment after its entry has left the first places."""

from typing import NamedTuple

from tests.api.agreement import plain
from tests.api.caller import eventually, instant, refused


class Upload(NamedTuple):
    model: object
    player: str
    at: object
    """As `plain` gives it."""


class Replays:
    def __init__(self, table):
        self.table = table
        self._keys = {}
        """Of all that were uploaded."""
        self._needed = set()
        """Those that have been held or in the first places ever since."""

    def _leading(self, model, player, most_held=None):
        """The times of the player's attempts that are held, or lead a period that is not final."""
        times = [held.score.result.at for held in model.held if held.score.player == player][:most_held]
        for public in {False, bool(model.public)}:
            for period in self.table.periods(model):
                entry = not model.is_final(period) and model.standings(period, None, public).entry(player)
                times += [entry["at"]] if entry and entry["rank"] <= model.rules["replays"]["top"] else []
        return {plain({"at": at})["at"] for at in times}

    async def upload(self, board, model, player, key, at):
        upload = Upload(model, player, plain({"at": at})["at"])
        is_leading = upload.at in self._leading(model, player, most_held=5)
        kept = await board.upload(player, key, key.encode())
        if is_leading or not (upload in self._keys or model.public):
            assert kept == is_leading
        if is_leading:
            self._keys[upload] = key
            self._needed.add(upload)

    def merge(self, giver, taker):
        self._keys |= {u._replace(player=taker): key for u, key in self._keys.items() if u.player == giver}

    def settle(self):
        boards = [*self.table.world.boards.values()]
        self._needed = {
            u for u in self._needed if u.model in boards and u.at in self._leading(u.model, u.player)
        }

    async def check(self, model):
        await eventually(lambda: self._too_many(model), set())
        board = self.table.board(model)
        for upload in self._needed:
            if upload.model is model:
                assert (
                    await board.replay(upload.player, key=self._keys[upload]) == self._keys[upload].encode()
                )
        period, public = self.table.dice.choice(self.table.periods(model)), self.table.dice.chance(0.5)
        scope = {"period": period} | ({"audience": "public"} if public else {})

        async def unmarked():
            entries = await board.entries(**scope) if not model.is_final(period) else ()
            return [e for e in entries if self._upload_of(model, e) in self._needed and not e.get("replay")]

        await eventually(unmarked, [])
        for entry in await board.entries(limit=20, **scope):
            if entry.get("replay"):
                assert (await board.replay(entry["player"], **scope)).decode() == self._keys[
                    self._upload_of(model, entry)
                ]
            else:
                with refused(404, "not_found"):
                    await board.replay(entry["player"], **scope)

    def _upload_of(self, model, entry):
        return Upload(model, entry["player"], plain({"at": instant(entry["at"])})["at"])

    def _too_many(self, model):
        stored = {
            (player, f"{at:x}")
            for player, at in self.table.recorded("SELECT player, at FROM replays WHERE board = ?", model.id)
        }
        return stored - {
            (u.player, key) for u, key in self._keys.items() if u.model is model and self._may_be_kept(u)
        }

    def _may_be_kept(self, upload):
        model, player, at = upload
        final = [result.at for where, result in model.true.of(player).items() if model.is_final(where.period)]
        is_in_final_period = at in [plain({"at": each})["at"] for each in final]
        return player in model.banned or is_in_final_period or at in self._leading(model, player)
