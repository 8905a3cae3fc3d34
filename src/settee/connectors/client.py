"""The HTTP client for one media server: retries, timeouts, and errors that never show the key."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar
from urllib.parse import urlencode

import urllib3
from pydantic import BaseModel, ValidationError
from urllib3.exceptions import HTTPError, LocationParseError, NewConnectionError, SSLError

from settee.support.errors import SetteeError

M = TypeVar("M", bound=BaseModel)
Query = Mapping[str, object]

TIMEOUT = 30.0  # seconds of silence
# Only reads are repeated: a write that failed may still have taken effect.
RETRY = urllib3.Retry(
    total=4,
    connect=2,
    read=1,
    other=0,
    allowed_methods=["GET"],
    status_forcelist=[429, 500, 502, 503, 504],
    backoff_factor=0.5,
    retry_after_max=30,
    raise_on_status=False,
)


class MediaServerError(SetteeError):
    """A media server did not answer, refused, or sent something that cannot be used."""


def parse_address(text: str) -> str:
    """Normalise a server's address, as typed or as copied from its web client.

    >>> parse_address("attic:8096"), parse_address("https://attic/jf/web/#/home.html")
    ('http://attic:8096', 'https://attic/jf')
    """
    # No message quotes the text, which may hold a password or a token.
    text = text.strip()
    try:
        url = urllib3.util.parse_url(text if "://" in text else f"http://{text}")
    except LocationParseError:
        url = urllib3.util.Url()
    if url.scheme not in ("http", "https") or not url.host or url.auth or url.query:
        raise SetteeError(
            "Give the server's address like http://attic:8096, with no password or key in it."
        )
    return f"{url.scheme}://{url.netloc}{re.sub(r'(/web(/.*)?|/+)$', '', url.path or '')}"


class Client:
    """Sends `headers` to `address` only: it follows no redirect and uses no proxy."""

    def __init__(self, address: str, headers: Mapping[str, str], key_advice: str, timeout: float):
        self.address = address
        self.clock = datetime.now(UTC)  # the server's, as of its latest reply
        self._headers = {"Accept": "application/json", "Accept-Encoding": "gzip", **headers}
        self._key_advice = key_advice
        self._timeout = timeout
        self._pool = urllib3.PoolManager(timeout=timeout, maxsize=4)

    def get(self, model: type[M], path: str, query: Query | None = None) -> M:
        return self.parse(model, self.send("GET", path, query), path)

    def parse(self, model: type[M], reply: urllib3.BaseHTTPResponse, path: str) -> M:
        try:
            return model.model_validate_json(reply.data)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            fault = f"{place}: {first['msg']}" if place else "it is not the expected JSON"
            raise MediaServerError(
                f"The reply from {self.address}{path} cannot be used ({fault}). "
                "Check the address and the kind of server."
            ) from None

    def send(
        self,
        method: str,
        path: str,
        query: Query | None = None,
        headers: Mapping[str, str] | None = None,
        json: object = None,
        once: bool = False,
    ) -> urllib3.BaseHTTPResponse:
        """Make a request, and return a successful reply. Values of None are left out of `query`.

        `once` turns retries off, for a GET that is not a read.
        """
        headers = {**self._headers, **(headers or {})}
        retries = RETRY.new(total=0) if once else RETRY
        pairs = {name: value for name, value in (query or {}).items() if value is not None}
        url = self.address + path + (f"?{urlencode(pairs)}" if pairs else "")
        try:
            reply = self._pool.request(
                method, url, headers=headers, json=json, retries=retries, redirect=False
            )
        except HTTPError as error:
            cause = getattr(error, "reason", error)
            raise MediaServerError(f"{self.address} {self._describe_failure(cause)}") from None
        if reply.status >= 300:
            raise MediaServerError(f"{self.address} {self._describe_status(reply, path)}")
        try:
            self.clock = parsedate_to_datetime(reply.headers.get("Date", "")).astimezone(UTC)
        except ValueError:
            self.clock = datetime.now(UTC)
        return reply

    def _describe_failure(self, cause: object) -> str:
        if isinstance(cause, NewConnectionError):
            return "cannot be reached. Check the address, and that the server is running."
        if isinstance(cause, urllib3.exceptions.TimeoutError):
            return f"did not answer within {self._timeout:g} s. Try again, or raise --timeout."
        if isinstance(cause, SSLError):
            return f"has no trusted TLS ({cause}). SSL_CERT_FILE can name your own authority."
        return "broke off its reply. Try again."

    def _describe_status(self, reply: urllib3.BaseHTTPResponse, path: str) -> str:
        # The body is never shown: a server or a proxy may echo the request's headers in it.
        if reply.status < 400:
            origin = re.match(r"https?://[\w.:\[\]-]+(?=/|$)", reply.headers.get("Location", ""))
            return (
                f"redirects to {origin[0] if origin else 'another path'}. Settee follows no "
                "redirect, so that the key goes nowhere else. Give the final address."
            )
        if reply.status in (401, 403):
            return (
                f"refused the key for {path} ({reply.status}). {self._key_advice} "
                "`settee connect --new-key` asks for it."
            )
        if reply.status in RETRY.status_forcelist:
            return f"is busy or failing: it answered {reply.status} to {path}. Try again later."
        return f"answered {reply.status} to {path}. Check the address and the kind of server."
