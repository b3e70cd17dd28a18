"""The durable record, and the core's SQL. Redis is an index of it, and can be rebuilt from it."""
