"""The durable record: all that knows SQL. Redis is an index of it, and can be rebuilt from it."""
