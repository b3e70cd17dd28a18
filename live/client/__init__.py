"""An async, typed client of a live server. It knows nothing of the server but the wire types."""

from live.client.client import Client
from live.client.errors import LiveError
from live.client.queue import Queue, Settled
from live.client.ranks import format_rank
from live.client.views import View
from live.wire import Entry, Submission

__all__ = ["Client", "Entry", "LiveError", "Queue", "Settled", "Submission", "View", "format_rank"]
