"""Who is at the other end of a page: a random cookie, which forms must prove they have read."""

import hmac
import re
import secrets
from dataclasses import dataclass, field

from fastapi import HTTPException, Request, Response

from settee.service.store.journal import digest

COOKIE = "settee"
_SECRET = re.compile(r"[\w-]{43}", re.ASCII)
_LASTS = 400 * 86_400  # the longest that browsers allow; every visit renews it
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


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
        is_secure = request.scope["scheme"] == "https"
        response.set_cookie(COOKIE, self.secret, _LASTS, httponly=True, secure=is_secure)


def is_local(request: Request) -> bool:
    """Whether the browser runs on the service's own computer, and knows it by a loopback name."""
    client = request.client.host if request.client else None
    return client in _LOOPBACK and request.url.hostname in _LOOPBACK


async def check_form(request: Request) -> None:
    """Refuse a form that another site made this browser send."""
    headers, sent = request.headers, (await request.form()).get("form_token")
    if site := headers.get("sec-fetch-site"):  # browsers send it only to https and loopback
        is_ours = site in ("same-origin", "none")
    else:
        is_ours = "origin" not in headers or _host(headers["origin"]) == headers.get("host")
    expected = Browser.of(request).form_token.encode()
    if not (is_ours and isinstance(sent, str) and hmac.compare_digest(sent.encode(), expected)):
        raise HTTPException(403, "That form was not from this site. Reload the page and try again.")


def _host(origin: str) -> str:
    return origin.partition("://")[2]
