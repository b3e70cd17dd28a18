"""The types that cross the wire, and the limits on them. `/openapi.json` is generated from these."""

from live.wire.entries import *
from live.wire.problems import *
from live.wire.reads import *
from live.wire.rules import *
from live.wire.sources import *
from live.wire.submissions import *
from live.wire.tokens import *
from live.wire.values import *
