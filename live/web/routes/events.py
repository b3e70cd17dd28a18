"""The routes for the feed of events and webhooks."""

ENDPOINTS = ()
