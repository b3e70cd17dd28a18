"""What a worker or a recorder needs to know to run."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Settings:
    redis_url: str = field(repr=False)
    """redis://, rediss:// or unix://; any node of a cluster."""
    database_url: str = field(repr=False)
    """sqlite:///path, postgres:// or postgresql://."""
    api_key: str = field(repr=False)
    token_secret: str = field(default="", repr=False)
    """`live.startup.prepare` derives one when it is empty."""
    metrics_token: str | None = field(default=None, repr=False)
    """Opens /metrics and nothing else."""
    partitions: int = 0
    """How many partitions are in use. `live.startup.prepare` works it out."""
    snapshot: str = ""
    """The file that Redis saves itself in, if it is the server's private one."""
    archive_url: str | None = field(default=None, repr=False)
    public_url: str | None = None
    linger: float = 0.0
    """Seconds to gather submissions before a flush."""
    archive_after: float = 7 * 86400
    """Seconds that a final period stays in Redis."""
    trail_for: float = 30 * 86400
    """Seconds that the trail keeps a change."""
    events_for: float = 7 * 86400
    """Seconds that the feed keeps an event."""
    replay_bytes: int = 2**30
    """Of all the replays together."""
    max_sockets: int = 50_000
    """For each worker."""
    proxy_hops: int = 0
    """How many trusted proxies append to X-Forwarded-For."""
    player_rate: float = 30.0
    address_rate: float = 1000.0
