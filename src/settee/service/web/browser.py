"""Who is at the other end of a page: a random cookie, which forms must prove they have read."""

import hmac
import re
import secrets
from dataclasses import dataclass, field

from fastapi import HTTPException, Request, Response

from settee.service.access import COOKIE_SECONDS, is_https
from settee.service.context import Service
from settee.service.store.journal import digest

COOKIE = "settee"
_SECRET = re.compile(r"[\w-]{43}", re.ASCII)


@dataclass(frozen=True)
class Browser:
    secret: str = field(repr=False)

    @classmethod
    def of(cls, request: Request) -> "Browser":
        secret = request.cookies.get(COOKIE, "")
        return cls(secret if _SECRET.fullmatch(secret) else secrets.token_urlsafe(32))

    @property
    def id(self) -> str:
        """What the database holds. The cookie cannot be worked out from it."""
        return digest("browser", self.secret)

    @property
    def form_token(self) -> str:
        return digest("form", self.secret)

    def remember(self, request: Request, response: Response) -> None:
        is_secure = is_https(request)
        response.set_cookie(COOKIE, self.secret, COOKIE_SECONDS, httponly=True, secure=is_secure)


async def check_form(request: Request) -> None:
    """Refuse a form that another site made this browser send."""
    headers, sent = request.headers, (await request.form()).get("form_token")
    if site := headers.get("sec-fetch-site"):  # browsers send it only to https and loopback
        is_ours = site in ("same-origin", "none")
    else:
        origin, public = headers.get("origin"), Service.of(request).settings.public_url
        is_ours = origin in (None, public) or _host(headers["origin"]) == headers.get("host")
    expected = Browser.of(request).form_token.encode()
    if not (is_ours and isinstance(sent, str) and hmac.compare_digest(sent.encode(), expected)):
        raise HTTPException(
            403,
            "That form was not from this site. Reload the page and try again. "
            "Behind a proxy, start Settee with --public-url.",
        )


def _host(origin: str) -> str:
    return origin.partition("://")[2]
