"""Events: the durable feed, who passed whom, and webhooks."""
