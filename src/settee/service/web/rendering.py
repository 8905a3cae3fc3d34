"""Render templates, with every value escaped and with strict security headers."""

from importlib.resources import files
from typing import Any
from zlib import crc32

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse

from settee.service.context import Service
from settee.service.rooms.outcome import names
from settee.service.store.journal import digest
from settee.service.web.artwork import choose_artwork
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
# In the addresses of scripts and styles, so that no browser keeps an old one.
_templates.globals["assets"] = crc32(
    b"".join(sorted(file.read_bytes() for file in (files(__package__) / "static").iterdir()))
)
_templates.filters |= {
    "anchor": lambda item: digest(item)[:12],  # any text, as part of an element's id
    "artwork": choose_artwork,
    "names": names,
    "percent": lambda share: f"{share:.0%}",
    "stars": lambda liking: None if liking is None else round(1 + 4 * liking),
}


def page(request: Request, name: str, /, status: int = 200, **values: Any) -> HTMLResponse:
    browser = Browser.of(request)
    values = {
        "screen": name,
        "error": None,
        "demo": Service.of(request).demo,
        "status": status,
        **values,
    }
    text = _templates.get_template(f"{name}.html").render(form_token=browser.form_token, **values)
    response = HTMLResponse(text, status, _HEADERS)
    # A forged request comes with no cookie, and must not get the real one replaced.
    if status < 400:
        browser.remember(request, response)
    return response
