"""Names are found by their letters alone."""

from alembic import op

from live.record.migrations.respelling import respell

revision = "8"
down_revision = "7"


def upgrade() -> None:
    respell(op.get_bind())
