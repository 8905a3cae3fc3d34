"""Check a stand-in's requests and replies against a server's OpenAPI file."""

import json
import os
import re
from functools import cache
from pathlib import Path

import jsonschema_rs

SPECS = Path(os.environ.get("SETTEE_SPECS", Path(__file__).parents[3] / "shared" / "specs"))
# What Plex's file leaves out, and python-plexapi uses.
UNSPECIFIED_PATHS = {"/accounts", "/clients", "/player/playback/playMedia"}
UNSPECIFIED_QUERY = {("POST", "/playlists"): {"title", "type", "smart"}}


@cache
def load(name):
    """The spec, or None where the files are not at hand."""
    path = SPECS / f"{name}.json"
    return Spec(json.loads(path.read_bytes(), object_hook=_mend)) if path.exists() else None


def _mend(node):
    """Turn OpenAPI 3.0's `nullable` into JSON Schema, and correct one type in Plex's file."""
    if "Guid" in node and "Role" in node:  # declared as a tag, whose id is an integer
        node["Guid"] = {"items": {"properties": {"id": {"type": "string"}}}}
    if node.get("nullable") is True:
        return {"anyOf": [{"type": "null"}, {k: v for k, v in node.items() if k != "nullable"}]}
    return node


class Spec:
    def __init__(self, document):
        self.document = document
        templates = sorted(document["paths"], key=lambda path: path.count("{"))
        self.routes = [(re.compile(re.sub(r"\{\w+\}", "[^/]+", t)), t) for t in templates]
        self.validators = {}

    def check(self, method, path, query, body, status, reply):
        if path in UNSPECIFIED_PATHS:
            return
        operations = (self.document["paths"][t] for r, t in self.routes if r.fullmatch(path))
        operation = next(each[method.lower()] for each in operations if method.lower() in each)
        assert not operation.get("deprecated"), path
        parameters = map(self._resolve, operation.get("parameters", ()))
        declared = {p["name"]: p for p in parameters if p["in"] == "query"}
        assert all(name in query for name, p in declared.items() if p.get("required")), path
        for name, text in query.items():
            if name in declared:
                self._validate(
                    declared[name]["schema"], self._parse(declared[name]["schema"], text)
                )
            else:  # Plex's media queries are free-form
                assert "mediaQuery" in declared or name in UNSPECIFIED_QUERY[method, path], name
        if body is not None:
            self._validate(operation["requestBody"]["content"]["application/json"]["schema"], body)
        response = self._resolve(operation["responses"][str(status)])
        if isinstance(reply, dict | list):
            self._validate(response["content"]["application/json"]["schema"], reply)

    def _parse(self, schema, text):
        kind = schema.get("type")
        if kind == "array":
            return [self._parse(schema["items"], part) for part in text.split(",")]
        return json.loads(text) if kind in ("integer", "number", "boolean") else text

    def _resolve(self, node):
        if "$ref" not in node:
            return node
        found = self.document
        for key in node["$ref"].split("/")[1:]:
            found = found[key]
        return self._resolve(found)

    def _validate(self, schema, value):
        key = json.dumps(schema)
        if key not in self.validators:
            shared = {"components": self.document["components"]} if "$ref" in key else {}
            self.validators[key] = jsonschema_rs.Draft202012Validator({"allOf": [schema], **shared})
        self.validators[key].validate(value)
