"""The service's configuration."""

from dataclasses import dataclass

from settee.service import limits
from settee.support.errors import check_range


@dataclass(frozen=True, kw_only=True)
class Settings:
    database: str | None = None  # by default settee.db here, or settee-demo.db with no data
    refit_every: float = 60  # seconds from a write until the refit that takes it in
    rate: float = limits.KEYED_RATE
    guest_rate: float = limits.GUEST_RATE
    home_address: str | None = None  # for the links to share, when the host browses on loopback

    def __post_init__(self) -> None:
        for name in ("refit_every", "rate", "guest_rate"):
            check_range(name.replace("_", "-"), getattr(self, name), 1)
