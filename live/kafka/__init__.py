"""`live consume`: scores from a Kafka topic, and what the server remembers for it."""
