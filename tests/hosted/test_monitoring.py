"""deploy/monitoring on a real Prometheus."""

import contextlib
import json
import shutil
import subprocess

import httpx
import pytest
import yaml

from tests.ops.helpers import ROOT, rewritten, submit, top
from tests.support.process import Process, free_port
from tests.support.server import Server
from tests.support.waiting import until
from tests.support.watcher import Watcher

pytestmark = pytest.mark.outside

FOLDER = ROOT / "deploy/monitoring"
RULES = yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"][0]["rules"]
PANELS = json.loads((FOLDER / "dashboard.json").read_text())["panels"]
TOKEN = "the-metrics-token"


class Prometheus(Process):
    def __init__(self, dir, server):
        self.address = f"127.0.0.1:{free_port()}"
        changes = {"127.0.0.1:8000": f"127.0.0.1:{server.port}", "15s": "1s"}
        (dir / "prometheus.yml").write_text(rewritten(FOLDER / "prometheus.yml", changes))
        (dir / "live-token").write_text(TOKEN + "\n")
        shutil.copy(FOLDER / "alerts.yml", dir)
        options = ["--config.file=prometheus.yml", "--storage.tsdb.path=samples"]
        command = ["prometheus", *options, f"--web.listen-address={self.address}"]
        super().__init__(dir / "prometheus.log", command, cwd=dir)

    def get(self, path, **params):
        url = f"http://{self.address}{path}"
        return httpx.get(url, params=params, verify=False, trust_env=False).raise_for_status()

    def ready(self):
        with contextlib.suppress(httpx.HTTPError):
            return self.get("/-/ready")

    def query(self, expression):
        query = expression.replace("$__rate_interval", "1m")
        return self.get("/api/v1/query", query=query).json()["data"]["result"]


async def test_every_panel_and_rule_finds_its_series(tmp_path):
    with (
        Server(tmp_path, env={"LIVE_METRICS_TOKEN": TOKEN, "LIVE_MAX_SOCKETS": 1}) as server,
        Prometheus(tmp_path, server) as prometheus,
    ):
        submit(server, ada=1)
        async with Watcher(server.ws_url) as watcher:
            await watcher.subscribe(board="arena", view="top")
            submit(server, bo=2)
            top(server)
            turned_away = httpx.get(f"{server.url}/v1/boards/arena/events", trust_env=False)
            assert turned_away.status_code == 503

            queries = [target["expr"] for panel in PANELS for target in panel["targets"]]
            queries += [rule["expr"].rsplit(" ", 2)[0] for rule in RULES]  # Without its threshold.
            with contextlib.suppress(TimeoutError):
                await until(lambda: all(map(prometheus.query, queries)), 60)
            assert [query for query in queries if not prometheus.query(query)] == []

        [group] = prometheus.get("/api/v1/rules").json()["data"]["groups"]
        assert [rule["health"] for rule in group["rules"]] == ["ok"] * len(RULES)
        server.stop()
        await until(lambda: prometheus.query('ALERTS{alertname="LiveDown"}'))


def histogram(name, quick):
    """Sixty observations a sample, of which `quick` take under half a second, and the rest under five."""
    counts = {"0.5": quick, "5.0": 60, "+Inf": 60}
    return {f'{name}_bucket{{le="{bound}"}}': f"0+{count}x30" for bound, count in counts.items()}


def samples(troubled):
    """A quarter of an hour of every series that the rules read, in promtool's notation."""
    counter, quick = ("0+5x30", 50) if troubled else ("5+0x30", 60)
    return {
        'up{job="live", instance="a"}': "0x30" if troubled else "1x30",
        'live_refusals_total{code="unavailable"}': counter,
        'live_refusals_total{code="invalid"}': "0+5x30",
        'live_drops_total{reason="full"}': counter,
        'live_drops_total{reason="slow"}': "0+5x30",
        "live_set_aside_entries_total": counter,
        "live_archive_failures_total": counter,
        **histogram("live_recorder_lag_seconds", quick),
        **histogram("live_push_lag_seconds", quick),
        **histogram("live_request_seconds", quick),
    }


@pytest.mark.parametrize("troubled", [False, True])
def test_every_alert_fires_in_trouble_and_none_otherwise(tmp_path, troubled):
    firing = [{"labels": f'{{alertname="{rule["alert"]}"}}', "value": 1} for rule in RULES if troubled]
    query = 'count by (alertname) (ALERTS{alertstate="firing"})'
    test = {
        "interval": "30s",
        "input_series": [{"series": name, "values": values} for name, values in samples(troubled).items()],
        "promql_expr_test": [{"expr": query, "eval_time": "14m", "exp_samples": firing}],
    }
    (tmp_path / "test.yml").write_text(yaml.dump({"rule_files": [f"{FOLDER}/alerts.yml"], "tests": [test]}))
    subprocess.run(["promtool", "test", "rules", tmp_path / "test.yml"], check=True)
