"""The check of LIVE_ARCHIVE_URL. Every endpoint is on loopback, and has credentials given."""

import os
from types import SimpleNamespace

import pytest
from prometheus_client import REGISTRY

from live.errors import Misconfigured, Unavailable
from live.record.rankings.files import Files
from tests.api.test_archives import Bucket
from tests.support.process import free_port


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    with Bucket(tmp_path_factory.mktemp("s3")) as bucket:
        yield bucket


@pytest.fixture(autouse=True)
def aws(bucket, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in bucket.env.keys() - {"AWS_ALLOW_HTTP"}:
        monkeypatch.setenv(name, bucket.env[name])


async def test_an_http_endpoint_works_and_the_check_leaves_nothing(bucket):
    await Files("s3://scores/live", None).check()
    assert bucket.store("live").list().collect() == []
    assert "PUT /scores/live/.live-check" in bucket.log


async def test_a_missing_bucket_is_named():
    with pytest.raises(Misconfigured, match=r"^LIVE_ARCHIVE_URL cannot be used: NoSuchBucket: [^\n]*$"):
        await Files("s3://scoers", None).check()


def test_an_endpoint_without_a_scheme_is_named(monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", "127.0.0.1:9000")
    with pytest.raises(Misconfigured, match="AWS_ENDPOINT_URL: expected an http"):
        Files("s3://scores", None)


async def test_an_endpoint_that_is_down_is_waited_for_and_its_failures_are_counted(monkeypatch):
    port = free_port()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
    files, before = Files("s3://scores", None), REGISTRY.get_sample_value("live_archive_failures_total")
    with pytest.raises(Unavailable, match=f"archive cannot be reached: .*127.0.0.1:{port}"):
        await files.check()
    with pytest.raises(Unavailable):
        await files.delete(SimpleNamespace(name="arena"), "2027-W01")
    assert REGISTRY.get_sample_value("live_archive_failures_total") == before + 1


async def test_a_folder_that_cannot_be_written_is_refused(tmp_path):
    (tmp_path / ".live-check/in-the-way").mkdir(parents=True)
    with pytest.raises(Misconfigured, match="LIVE_ARCHIVE_URL cannot be used"):
        await Files(str(tmp_path), None).check()
