"""/docs: the OpenAPI document as a page, with nothing loaded from elsewhere."""

import json
from collections import defaultdict
from typing import Any

from fastapi import APIRouter, Request, Response

from settee.service.web.rendering import page

pages = APIRouter()
Schema = dict[str, Any]


@pages.get("/docs")
def reference(request: Request) -> Response:
    document = request.app.openapi()
    sections = defaultdict(list)
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = _route(operation, document["components"]["schemas"])
            sections[operation["tags"][0]].append({"method": method.upper(), "path": path, **route})
    return page(request, "docs", sections=sections, base=str(request.base_url).rstrip("/"))


def _route(operation: Schema, named: dict[str, Schema]) -> dict[str, Any]:
    def shape(message: Schema) -> tuple[Schema, bool]:
        """The object that a request or a reply holds, and whether it holds a list of them."""
        schema = message.get("content", {}).get("application/json", {}).get("schema", {})
        name = schema.get("items", schema).get("$ref", "").rpartition("/")[2]
        return named.get(name, {}), "items" in schema

    body, is_list = shape(operation.get("requestBody", {}))
    status, reply = next(iter(operation["responses"].items()))
    examples = body.get("examples")
    return {
        "text": operation["description"],
        "keyed": bool(operation["security"]),
        "takes": _fields(body),
        "is_list": is_list,
        "example": examples and json.dumps(examples if is_list else examples[0]),
        "status": status,
        "gives": _fields(shape(reply)[0]),
    }


def _fields(schema: Schema) -> list[dict[str, Any]]:
    required = schema.get("required", ())
    return [
        {
            "name": name,
            "kind": _kind(field),
            "required": name in required,
            "text": field.get("description", ""),
        }
        for name, field in schema.get("properties", {}).items()
    ]


def _kind(schema: Schema) -> str:
    if "anyOf" in schema:
        return " or ".join(_kind(each) for each in schema["anyOf"] if each.get("type") != "null")
    if "enum" in schema or "const" in schema:
        return " | ".join(schema.get("enum") or [schema["const"]])
    return str(schema.get("format") or schema.get("type", "object"))
