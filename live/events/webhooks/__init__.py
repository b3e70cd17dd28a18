"""Webhooks: setting them up, and sending events to them."""
