"""Identify a browser by a random cookie, and protect its forms against forgery (CSRF)."""

import base64
import hmac
import re
import secrets
from dataclasses import dataclass, field

from fastapi import HTTPException, Request, Response

from settee.service.access import COOKIE_SECONDS, grant, is_https, is_operator
from settee.service.context import Service
from settee.service.store.journal import digest
from settee.support.errors import SetteeError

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
        """A one-way hash of the cookie, which identifies this browser in the database."""
        return digest("browser", self.secret)

    @property
    def form_token(self) -> str:
        return digest("form", self.secret)

    def room_token(self, nonce: str) -> str:
        """Derive a room's 128 secret bits, so that a form sent twice names the same room."""
        bits = bytes.fromhex(digest("room", self.secret, nonce))
        return base64.urlsafe_b64encode(bits).decode().rstrip("=")

    def remember(self, request: Request, response: Response) -> None:
        is_secure = is_https(request)
        response.set_cookie(COOKIE, self.secret, COOKIE_SECONDS, httponly=True, secure=is_secure)


@dataclass(frozen=True)
class KeyCheck:
    """Whether a browser holds the service's key: from an earlier visit, or typed just now."""

    request: Request
    typed: str = field(default="", repr=False)

    @property
    def passes(self) -> bool:
        key = Service.of(self.request).key
        return is_operator(self.request) or key.matches(self.typed.encode())

    def require(self, message: str) -> None:
        if not self.passes:
            raise SetteeError("That is not the service's key." if self.typed else message)

    def remember(self, response: Response) -> Response:
        """Spare the browser from typing a right key again, even if its form was refused."""
        return grant(self.request, response) if self.typed and self.passes else response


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
