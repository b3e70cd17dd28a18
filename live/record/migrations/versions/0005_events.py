"""The feed of events, and webhooks."""

from live.record.migrations import dialects

revision = "5"
down_revision = "4"

_TABLES = """
-- An event gets its `position` in the feed when it is published. `frozen_since` holds it back until a thaw.
CREATE TABLE events (
    serial {serial}, id {text}, board {int}, board_name {text}, type {text}, at {int}, data {text},
    frozen_since {int}, position BIGINT
);
CREATE UNIQUE INDEX events_by_id ON events (id);
CREATE UNIQUE INDEX events_by_position ON events (position) WHERE position IS NOT NULL;
CREATE INDEX events_unpublished ON events (frozen_since, serial) WHERE position IS NULL;

-- The last position given out, and the last that has expired.
CREATE TABLE feed (head {int}, expired {int});
INSERT INTO feed VALUES (0, 0);

-- The players that an event names, so that erasing one finds it.
CREATE TABLE mentions (event {text}, player {text}, PRIMARY KEY (event, player)) {keyed};
CREATE INDEX mentions_by_player ON mentions (player);

-- Whether `period.final` has been written.
ALTER TABLE periods ADD announced {int} DEFAULT 0;

-- The boards that set `notify`, and the first members of their rankings.
CREATE TABLE notifying (board {int}, PRIMARY KEY (board)) {keyed};
CREATE TABLE leaders (board {int}, period {text}, grp {text}, members {bytes},
    PRIMARY KEY (board, period, grp));

-- `home` picks the recorder that sends for it. `stopped` is empty, or says why nothing is sent.
CREATE TABLE webhooks (
    name {text}, home {int}, document {text}, stopped {text}, failures {int}, due {int}, PRIMARY KEY (name)
);
CREATE TABLE outbox (webhook {text}, position {int}, PRIMARY KEY (webhook, position)) {keyed};
CREATE TABLE deliveries (serial {serial}, webhook {text}, document {text});
CREATE INDEX deliveries_by_webhook ON deliveries (webhook, serial)
"""


def upgrade() -> None:
    dialects.run(_TABLES)
