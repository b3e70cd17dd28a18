import importlib.metadata
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from itertools import chain
from pathlib import Path

import pytest
import yaml

from live import __version__
from tests.ops.helpers import ROOT, call, submit, top
from tests.support.server import Server

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
COMPOSE_FILES = ["docker-compose.yml", "deploy/compose.cluster.yml"]


def copy_as_the_dockerfile_does(destination):
    destination.mkdir()
    allowed = (ROOT / ".dockerignore").read_text().splitlines()
    for line in re.findall(r"^COPY (.+) \S+$", (ROOT / "Dockerfile").read_text(), re.MULTILINE):
        for name in line.split():
            assert f"!{name}" in allowed
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, destination / name)


def wheel(source):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True)
    return next(source.glob("dist/*.whl"))


def git_url(source):
    shutil.copy(ROOT / ".gitignore", source)
    git = "git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false"
    subprocess.run(f"git init -q && git add . && {git} commit -qnm live", shell=True, cwd=source, check=True)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_the_package_runs_outside_the_checkout_with_its_pages(tmp_path, package):
    source, home = tmp_path / "source", tmp_path / "venv"
    copy_as_the_dockerfile_does(source)
    venv.create(home, symlinks=True)
    # This lends it our dependencies but not our checkout, since .pth files do not nest.
    [packages] = home.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    subprocess.run([home / "bin/python", "-m", "pip", "install", *offline, package(source)], check=True)
    shutil.rmtree(source)
    where = [home / "bin/python", "-P", "-c", "import live; print(live.__file__)"]
    assert Path(subprocess.check_output(where, text=True).strip()).is_relative_to(home)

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


def names(requirements):
    return {re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-") for requirement in requirements}


@pytest.mark.parametrize("client", ["js", "unity"])
def test_a_clients_package_has_the_servers_version(client):
    assert json.loads((ROOT / "clients" / client / "package.json").read_text())["version"] == __version__


def test_every_dependency_is_pinned_to_a_version():
    pins = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    assert [pin for pin in pins if not re.fullmatch(r"[\w.-]+==[\w.]+( ; [^/]+)?", pin)] == []
    assert names(chain(PROJECT["dependencies"], *EXTRAS.values())) <= names(pins)


def test_all_that_the_package_imports_is_a_dependency():
    source = "\n".join(file.read_text() for file in (ROOT / "live").rglob("*.py"))
    statements = re.findall(r"^ *(?:import (\w+)[\w.]*(?: as \w+)?$|from (\w+)\S* import )", source, re.M)
    modules = set(map("".join, statements)) - sys.stdlib_module_names - {"live"}
    providers = importlib.metadata.packages_distributions()
    assert "starlette" in modules
    declared = names(chain(PROJECT["dependencies"], *(EXTRAS[name] for name in EXTRAS if name != "dev")))
    assert names(providers[module][0] for module in modules) <= declared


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
