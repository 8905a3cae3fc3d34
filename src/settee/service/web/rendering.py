"""Templates, with every value escaped, and the headers that keep a page to itself."""

from typing import Any
from zlib import crc32

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse

from settee import __version__
from settee.service.context import Service
from settee.service.web.browser import Browser

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "X-Robots-Tag": "noindex",
}

_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals["version"] = __version__
_templates.filters["checksum"] = lambda text: crc32(text.encode())  # picks a poster's colours


def page(request: Request, name: str, /, status: int = 200, **values: Any) -> HTMLResponse:
    browser = Browser.of(request)
    values = {"error": None, "demo": Service.of(request).demo, "status": status, **values}
    text = _templates.get_template(f"{name}.html").render(form_token=browser.form_token, **values)
    response = HTMLResponse(text, status, _HEADERS)
    # A forged request comes with no cookie, and must not get the real one replaced.
    if status < 400:
        browser.remember(request, response)
    return response
