"""The service's configuration."""

import re
from dataclasses import dataclass

from settee.service import limits
from settee.support.errors import SetteeError, check_range, quoted


@dataclass(frozen=True, kw_only=True)
class Settings:
    database: str | None = None  # by default settee.db here, or settee-demo.db with no data
    refit_every: float | None = None  # seconds after any write; by default, once enough has changed
    same_ids: bool = False  # keep the stored rows although DATA looks like other data
    rate: float = limits.KEYED_RATE
    guest_rate: float = limits.GUEST_RATE
    public_url: str | None = None  # where browsers reach the service, behind a proxy
    home_address: str | None = None  # for the links to share, when the host browses on loopback
    library: str | None = None  # a folder that `settee connect` wrote, for posters and playback

    def __post_init__(self) -> None:
        for name in ("refit_every", "rate", "guest_rate"):
            if getattr(self, name) is not None:
                check_range(name.replace("_", "-"), getattr(self, name), 1)
        if self.public_url is not None:
            object.__setattr__(self, "public_url", _parse_origin(self.public_url))


def _parse_origin(url: str) -> str:
    """Spell a URL as browsers do in the Origin header."""
    origin = url.lower().rstrip("/")
    if not re.fullmatch(r"https?://[\w.:\[\]-]+", origin):
        raise SetteeError(
            f"Give public-url as https://HOST or http://HOST:PORT, with no path, not {quoted(url)}."
        )
    return origin.removesuffix(":443" if origin.startswith("https") else ":80")
