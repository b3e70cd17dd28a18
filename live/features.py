"""The features that follow the core. It knows them only from this list, and from `live/routes.py`."""

from live.derived.feature import Derived
from live.events.feature import Events

FEATURES = (Derived(), Events())
