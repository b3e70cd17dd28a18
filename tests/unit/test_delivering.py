"""What a failure does to a webhook."""

import math
from contextlib import closing
from datetime import UTC, datetime

from live.clock import SECOND
from live.events.tables import webhook_rows
from live.events.tables.webhook_rows import Delivery, Webhook
from live.events.webhooks.answers import Advice
from live.events.webhooks.delivering import _Due, _note, pause_after
from live.events.webhooks.sending import Attempt
from live.record.migrate import migrate
from live.record.sql.database import Record


def test_pauses_grow_from_a_second_to_an_hour():
    pauses = [pause_after(failures, Advice()) // SECOND for failures in range(100)]
    assert (pauses[0], pauses[-1], pauses) == (1, 3600, sorted(pauses))


def test_a_pause_is_at_least_a_second_and_at_most_a_day():
    assert [pause_after(0, Advice(wait)) // SECOND for wait in (0.1, 90, math.inf)] == [1, 90, 86400]


def test_rate_limits_in_a_row_do_not_lengthen_the_pause():
    assert pause_after(6, Advice(2, is_rate_limit=True)) == 2 * SECOND


def test_a_410_that_was_on_its_way_leaves_a_revoked_webhook_revoked(tmp_path):
    """Only a revoked webhook gets a new secret when it is set again."""
    delivery = Delivery("evt_1", "score.held", datetime.now(UTC), False, 410, "It answered 410")
    gone = Attempt(delivery, Advice(is_gone=True))
    with closing(Record(f"sqlite:///{tmp_path}/live.db")) as record:
        migrate(record)
        with record.transaction(write=True) as db:
            webhook_rows.put(
                db, Webhook("hook", "https://localhost/", [], ["cup"], "json", "secret", ["token"])
            )
            tried = webhook_rows.one(db, "hook")
            webhook_rows.stop_made_by(db, "token")
            _note(db, _Due(tried, [], 0), [gone], 0)
            assert webhook_rows.one(db, "hook").stopped == "revoked"
