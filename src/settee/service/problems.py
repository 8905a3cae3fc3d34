"""Error responses: `{"detail": text}` for programs, and an HTML page for browsers."""

import logging
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from settee.service.store import UNAVAILABLE
from settee.service.web.rendering import page
from settee.support.errors import SetteeError, UnknownNameError, quoted

_log = logging.getLogger("settee")


def route_path(request: Request) -> str:
    return str(request.scope["path"].removeprefix(request.scope.get("root_path", "")))


def is_api(request: Request) -> bool:
    return f"{route_path(request)}/".startswith("/v1/")


def explain(request: Request, error: SetteeError) -> str:
    """Word an error. Only the full key gets suggestions that name other people or groups."""
    is_client = is_api(request) and not request.state.has_full_key
    if is_client and isinstance(error, UnknownNameError) and error.kind in ("person", "group"):
        return f"Unknown {error.kind} {quoted(error.name)}."
    return str(error)


def in_row(index: int, problem: object) -> str:
    return f"Row {index + 1} (index {index}): {problem} Nothing was stored."


def refusal(
    request: Request, status: int, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    message = message.encode(errors="replace").decode()  # it may quote half a surrogate pair
    if is_api(request) or "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"detail": message}, status, headers)
    response = page(request, "problem", status=status, message=message)
    response.headers.update(headers or {})
    return response


def install(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, SetteeError, *UNAVAILABLE):
        app.add_exception_handler(kind, _handle)


async def _handle(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return refusal(request, error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return refusal(request, 422, _describe(error.errors()[0]))
        case SetteeError():
            return refusal(request, 422, explain(request, error))
    # Only the kind of failure: a driver's message may quote a row.
    _log.warning("The database is unavailable (%s).", type(getattr(error, "orig", error)).__name__)
    message = "The database is not answering. Try again in a moment."
    return refusal(request, 503, message, {"Retry-After": "2"})


def _describe(problem: Mapping[str, Any]) -> str:
    """Reword a pydantic validation error as one sentence."""
    if problem["type"] == "json_invalid":
        return f"The body is not JSON: see character {problem['loc'][-1]}."
    if problem["type"] == "list_type" and len(problem["loc"]) == 1:
        return "Send a list of rows, in square brackets, even if there is only one."
    place = list(problem["loc"][1:])
    row = place.pop(0) if place and isinstance(place[0], int) else None
    text = problem["msg"].removeprefix("Value error, ").removesuffix(".")
    if problem["type"] != "value_error" and isinstance(problem["input"], str | int | float):
        text += f" (got {quoted(problem['input'])})"
    # A union's branches appear in the place too, under names such as `list[str]`.
    field = ".".join(str(part) for part in place if str(part).replace("_", "").isalnum())
    text = (f"{quoted(field)}: " if field else "") + text + "." * (not text.endswith("?"))
    return text if row is None else in_row(row, text)
