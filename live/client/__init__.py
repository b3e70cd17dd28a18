"""An async, typed client of a live server. It knows nothing of the server but the wire types."""

from live.client.client import Client
from live.client.views import View
from live.errors import Invalid, Refusal, Unavailable
from live.wire import Entry, Submission

__all__ = ["Client", "Entry", "Invalid", "Refusal", "Submission", "Unavailable", "View"]
