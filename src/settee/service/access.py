"""Which browsers act for the operator, and the address at which others reach the service.

Behind a proxy any request may seem to be local, so its address never earns trust.
"""

import hmac

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from settee.service.context import Service
from settee.service.store import sign_ins

COOKIE_SECONDS = 400 * 86_400  # the longest that browsers allow
_COOKIE = "settee-operator"
_LOOPBACK = ("127.0.0.1", "::1", "localhost")

router = APIRouter()


@router.get("/signin/{token}", include_in_schema=False)
def sign_in(request: Request, token: str) -> Response:
    if not (sign_ins.redeem(Service.of(request).live.database, token) or is_operator(request)):
        message = (
            "That link has been used, or is over an hour old. Enter the service's key instead."
        )
        raise HTTPException(403, message)
    return grant(request, RedirectResponse("/", 303, {"Cache-Control": "no-store"}))


def is_operator(request: Request) -> bool:
    """Whether this browser has entered the key, or has used a sign-in link."""
    return hmac.compare_digest(request.cookies.get(_COOKIE, "").encode(), _proof(request).encode())


def grant(request: Request, response: Response) -> Response:
    """Mark this browser as the operator's, until the key changes."""
    secure = is_https(request)
    response.set_cookie(_COOKIE, _proof(request), COOKIE_SECONDS, httponly=True, secure=secure)
    return response


def base_url(request: Request) -> str:
    """The address to put in links for other devices, with no final slash."""
    settings = Service.of(request).settings
    home = settings.home_address if request.url.hostname in _LOOPBACK else None
    return settings.public_url or home or str(request.base_url).rstrip("/")


def is_shareable(request: Request) -> bool:
    """Whether other devices can reach `base_url`."""
    settings = Service.of(request).settings
    is_known = settings.public_url or settings.home_address
    return bool(is_known) or request.url.hostname not in _LOOPBACK


def is_https(request: Request) -> bool:
    return request.scope["scheme"] == "https" or base_url(request).startswith("https:")


def _proof(request: Request) -> str:
    return hmac.digest(Service.of(request).key.secret.encode(), b"operator", "sha256").hex()
