"""The routes for programs. `Guard` checks the key for all of /v1 before any of them runs."""

from typing import Any

from fastapi import FastAPI

from settee.service.api import answers, media, operations, records
from settee.service.api.replies import Problem

_REFUSALS = {
    "4XX": "The key is wrong, or the request is; `detail` says what to change.",
    "503": "The database is not answering. The request may be sent again.",
}


def install(app: FastAPI) -> None:
    refusals: Any = {
        status: {"model": Problem, "description": text} for status, text in _REFUSALS.items()
    }
    for router in (answers.router, records.router, media.router, operations.router):
        app.include_router(router, responses=refusals)
    app.include_router(operations.probes)
    app.include_router(media.posters)
    described = app.openapi

    def with_key() -> dict[str, Any]:
        document = described()
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path, methods in document["paths"].items():
            for operation in methods.values():
                operation["security"] = [{"key": []}] if path.startswith("/v1/") else []
        return document

    app.openapi = with_key  # type: ignore[method-assign]
