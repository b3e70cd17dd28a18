"""Events out and submissions in: the feed, webhooks and Kafka."""
