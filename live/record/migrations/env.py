"""Run by Alembic, inside the transaction that `live.record.migrate` opened."""

from alembic import context

context.configure(context.config.attributes["connection"], version_table="live_version")
context.run_migrations()
