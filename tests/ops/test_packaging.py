import importlib.metadata
import re
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest
import yaml

from tests.ops.helpers import ROOT, call, submit, top
from tests.support.server import Server

COMPOSE_FILES = ["docker-compose.yml", "deploy/compose.cluster.yml"]


def copy_as_the_dockerfile_does(destination):
    destination.mkdir()
    allowed = (ROOT / ".dockerignore").read_text().splitlines()
    for line in re.findall(r"^COPY (.+) \S+$", (ROOT / "Dockerfile").read_text(), re.MULTILINE):
        for name in line.split():
            assert f"!{name}" in allowed
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, destination / name)


def test_the_wheel_runs_outside_the_checkout_with_its_pages(tmp_path):
    source, home = tmp_path / "source", tmp_path / "venv"
    copy_as_the_dockerfile_does(source)
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True)
    venv.create(home, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin/python"]
    subprocess.run([*pip, "install", "--no-index", "--no-deps", *source.glob("dist/*.whl")], check=True)
    shutil.rmtree(source)
    # This lends it our dependencies but not our checkout, since .pth files do not nest.
    [packages] = home.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    server = Server(tmp_path)
    server.command[0] = home / "bin/live"
    server.popen_options["cwd"] = tmp_path
    with server:
        submit(server, ada=1)
        assert top(server) == [("ada", 1)]
        pages = {
            "/": "index.html",
            "/b/arena": "board.html",
            "/overlay/arena": "overlay.html",
            "/host": "host.html",
        }
        for path, file in {**pages, "/static/client.js": "client.js"}.items():
            assert call(server, "GET", path).content == (ROOT / "static" / file).read_bytes()


def test_every_dependency_is_pinned():
    def name(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    pins = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if "==" in line]
    assert set(map(name, importlib.metadata.requires("live"))) <= set(map(name, pins))


@pytest.mark.parametrize("file", COMPOSE_FILES)
def test_compose_has_no_default_secret_and_checks_and_keeps_what_it_must(file):
    services = yaml.safe_load((ROOT / file).read_text())["services"]
    for name, service in services.items():
        for variable, value in service.get("environment", {}).items():
            if value and re.search("KEY|PASSWORD|SECRET|DATABASE_URL", variable):
                assert re.search(r"\$\{\w+:\?", value), f"{name} has a default {variable}"
        if "restart" in service:
            assert "healthcheck" in service, name
        if name.startswith(("redis", "postgres")):
            assert service["volumes"] and "ports" not in service, name
