"""All the SQL of events and webhooks."""
