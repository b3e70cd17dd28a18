"""The feed of events, and webhooks."""

revision = "5"
down_revision = "4"


def upgrade() -> None:
    pass
