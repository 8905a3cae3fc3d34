"""Middleware that checks the key, the request rate and the body size before any route runs."""

import re
import time
from collections import OrderedDict

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from settee.service import limits
from settee.service.context import Service
from settee.service.problems import is_api, refusal, route_path

_UNLIMITED = ("/healthz", "/readyz", "/metrics", "/static/", "/posters/")
_MAX_CLIENTS = 10_000  # addresses
_CLIENT_ROUTES = re.compile(r"POST /v1/(recommend|decide|plan|ratings|views|groups/.+/history)")
_HEADERS = [(b"x-content-type-options", b"nosniff")]


class RateLimiter:
    """A token bucket for each client."""

    def __init__(self, rate: float) -> None:
        self.rate = rate
        self._full_at: OrderedDict[str, float] = OrderedDict()

    def allow(self, client: str, now: float) -> bool:
        full_at = max(self._full_at.pop(client, now), now)
        has_token = full_at - now < limits.BURST_SECONDS
        self._full_at[client] = full_at + has_token / self.rate
        if len(self._full_at) > _MAX_CLIENTS:
            self._full_at.popitem(last=False)
        return has_token


class Guard:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service
        self._keyed = RateLimiter(service.settings.rate)
        self._unkeyed = RateLimiter(service.settings.guest_rate)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = time.monotonic(), 500
        if is_api(Request(scope)):
            # A body with no type is read as JSON, whereas `curl -d` calls its JSON a form.
            scope["headers"] = [pair for pair in scope["headers"] if pair[0] != b"content-type"]

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            await (self._refusal(scope, began) or self._app)(scope, receive, sending)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            seconds = time.monotonic() - began
            self._service.metrics.count_request(scope["method"], route, status, seconds)

    def _refusal(self, scope: Scope, now: float) -> Response | None:
        if scope["path"].startswith(_UNLIMITED):
            return None
        request, headers = Request(scope), dict(scope["headers"])
        scheme, _, attempt = headers.get(b"authorization", b"").partition(b" ")
        is_full, is_client = (
            scheme.lower() == b"bearer" and key is not None and key.matches(attempt)
            for key in (self._service.key, self._service.client_key)
        )
        has_key, request.state.has_full_key = is_full or is_client, is_full
        limiter = self._keyed if has_key else self._unkeyed
        if not limiter.allow((scope.get("client") or [""])[0], now):
            message = f"Too many requests: the limit is {limiter.rate:,g} a second."
            return refusal(request, 429, message, {"Retry-After": "1"})
        if is_api(request) and not has_key:
            message = "This needs the header 'Authorization: Bearer KEY', with the service's key."
            return refusal(request, 401, message, {"WWW-Authenticate": "Bearer"})
        if is_api(request) and is_client:
            route = f"{request.method} {route_path(request)}"
            if not _CLIENT_ROUTES.fullmatch(route):
                message = "The client key may only get picks and plans, and send what was watched."
                return refusal(request, 403, message)
        if int(headers.get(b"content-length", 0)) > limits.BODY_BYTES:
            return refusal(request, 413, f"Send {limits.BODY_BYTES >> 20} MB at most at once.")
        return None
