"""Nakama on PostgreSQL, driven through its HTTP API as a game's clients would."""

import contextlib
import os
import socket
import subprocess
import time
from pathlib import Path
from typing import Any

import jwt
import msgspec
import psycopg

from bench.boards import EXPIRES, STARTED, Batch, Shape, UnjournalledBoard, player_name, player_uuid
from bench.load import HOST, Http, Run
from bench.systems import Peer
from tests.support.process import free_port

SESSION_SECRET = "signs the players' sessions in the benchmark"
NO_TELEMETRY = {"NAKAMA_TELEMETRY": "0"}
RANKS_CACHED = "rank cache initialization completed"


def session(index: int) -> str:
    """What Nakama would give this player on signing in."""
    player = player_uuid(index)
    claims = {"tid": player, "uid": player, "usn": player_name(index), "iat": STARTED, "exp": EXPIRES}
    return jwt.encode(claims, SESSION_SECRET)


def _port_above_a_free_one(distance: int) -> int:
    """Beside each HTTP port that it is given, Nakama listens for gRPC on a lower one."""
    while True:
        port = free_port()
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((HOST, port - distance))
            return port


class Nakama(Peer):
    """Has its default settings, but for loopback addresses, no telemetry and the sessions' secret."""

    ready_path = "/healthcheck"

    def __init__(self, folder: Path, program: Path, database_url: str) -> None:
        self.database_url, self.key = database_url, session(0)
        database = ["--database.address", database_url.removeprefix("postgresql://")]
        migrate = [program, "migrate", "up", *database]
        subprocess.run(migrate, env=os.environ | NO_TELEMETRY, stdout=subprocess.DEVNULL, check=True)
        port = _port_above_a_free_one(1)
        command = [
            *(program, *database, "--data_dir", folder, "--session.encryption_key", SESSION_SECRET),
            *("--socket.address", HOST, "--socket.port", port),
            *("--console.address", HOST, "--console.port", _port_above_a_free_one(3)),
        ]
        super().__init__(folder, port, command, **NO_TELEMETRY)

    def start(self, wait: bool = True) -> "Nakama":
        self.log_file.write_text("")  # So that `ready` reads only this start's lines.
        return super().start(wait)

    def ready(self) -> bool:
        """It answers before it has loaded the ranks, but with wrong ones."""
        return RANKS_CACHED in self.log and super().ready()


class NakamaBoard(UnjournalledBoard):
    """Takes single submissions, and reads of a rank, the rows around a player, the top and friends."""

    def __init__(self, server: Nakama, http: Http, name: str, shape: Shape) -> None:
        assert shape == shape.like_nakama(), "live would be given other work than Nakama"
        super().__init__(http, name, shape)
        self._server = server

    async def create(self) -> None:
        """Its API cannot make a board. The table's defaults keep each player's highest score."""
        with psycopg.connect(self._server.database_url) as database:
            database.execute("INSERT INTO leaderboard (id) SELECT unnest(%s::text[])", [self.names])

    async def fill(self, seconds: float = 0) -> Run:
        """Its API takes no arrays, so the rows go straight to the table, which it reads when it starts."""
        started = time.perf_counter()
        self._server.stop()
        columns = "leaderboard_id, owner_id, username, score"
        with psycopg.connect(self._server.database_url, autocommit=True) as database:
            database.execute("SET session_replication_role = replica")  # Skips checking each row's board.
            with database.cursor().copy(f"COPY leaderboard_record ({columns}) FROM STDIN") as copy:
                for index, score in enumerate(self.scores):
                    copy.write_row((self.name_of(index), player_uuid(index), player_name(index), score))
            # Or PostgreSQL would do both during a measurement.
            database.execute("VACUUM ANALYZE")
            database.execute("CHECKPOINT")
        self._server.start()
        return Run(len(self.scores), time.perf_counter() - started)

    def path_of(self, index: int) -> str:
        return f"/v2/leaderboard/{self.name_of(index)}"

    def token(self, index: int) -> str:
        return session(index)

    def single(self, batch: Batch, encoding: str = "json") -> bytes:
        [(index, score)] = batch
        return self.caller(index).request("POST", self.path_of(index), msgspec.json.encode({"score": score}))

    def read_path(self, read: str, index: int) -> str:
        owner = player_uuid(index)
        return (
            self.path_of(index) + {"rank": f"?owner_ids={owner}", "around": f"/owner/{owner}?limit=11"}[read]
        )

    def top_path(self, index: int, limit: int) -> str:
        return f"{self.path_of(index)}?limit={limit}"

    def friends(self, index: int) -> bytes:
        owners = "&".join(f"owner_ids={friend}" for friend in self.friends_of(index))
        return self.caller(index).request("GET", f"{self.path_of(index)}?{owners}")

    def as_entry(self, answer: Any) -> dict[str, Any]:
        if "owner_records" in answer:
            return self.as_entry(answer["owner_records"][0]) | {"total": int(answer["rank_count"])}
        return {
            "player": answer["owner_id"],
            "score": int(answer.get("score", 0)),
            "rank": int(answer["rank"]),
        }

    def check_page(self, page: dict[str, Any], rows: int) -> None:
        super().check_page({"entries": [self.as_entry(record) for record in page["records"]]}, rows)

    def check_friends(self, page: dict[str, Any]) -> None:
        entries = map(self.as_entry, page["owner_records"])
        super().check_friends({"entries": [entry | {"global_rank": entry["rank"]} for entry in entries]})
