"""What a failure does to a webhook."""

import time
from contextlib import closing
from datetime import UTC, datetime
from email.utils import formatdate

import pytest

from live.clock import SECOND
from live.events.delivering import _note, pause_after
from live.events.sending import Attempt, seconds_in
from live.record import webhooks
from live.record.database import Record
from live.record.migrate import migrate
from live.record.webhooks import Delivery, Webhook


def test_pauses_grow_from_a_second_to_an_hour():
    pauses = [pause_after(failures, 0) // SECOND for failures in range(100)]
    assert (pauses[0], pauses[-1], pauses) == (1, 3600, sorted(pauses))


@pytest.mark.parametrize(
    ("header", "seconds"), [("90", 90), ("", 1), ("soon", 1), ("-5", 1), ("nan", 1), ("inf", 86400)]
)
def test_retry_after_lengthens_a_pause_up_to_a_day(header, seconds):
    assert pause_after(0, seconds_in(header)) == seconds * SECOND


def test_retry_after_may_be_a_date():
    assert seconds_in(formatdate(time.time() + 7200, usegmt=True)) == pytest.approx(7200, abs=600)


def test_a_410_that_was_on_its_way_leaves_a_revoked_webhook_revoked(tmp_path):
    """Only a revoked webhook gets a new secret when it is set again."""
    gone = Attempt(Delivery("evt_1", "score.held", datetime.now(UTC), False, 410, "It answered 410"), 0)
    with closing(Record(f"sqlite:///{tmp_path}/live.db")) as record:
        migrate(record)
        with record.transaction(write=True) as db:
            webhooks.put(db, Webhook("hook", "https://localhost/", [], ["cup"], "json", "secret", ["token"]))
            tried = webhooks.one(db, "hook")
            webhooks.stop_made_by(db, "token")
            _note(db, tried, 1, gone, 0)
            assert webhooks.one(db, "hook").stopped == "revoked"
