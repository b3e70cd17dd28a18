"""Lasting groups, leagues' seats and families of boards."""

revision = "3"
down_revision = "2"


def upgrade() -> None:
    pass
