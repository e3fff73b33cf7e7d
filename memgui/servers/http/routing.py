"""Routes as typed functions. Their annotations both check a request and describe it in OpenAPI."""

import re
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NamedTuple, TypeVar, get_type_hints

import msgspec
from msgspec import Struct

from memgui.store.database import Store

F = TypeVar("F", bound=Callable[..., Any])


class ApiError(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


class Problem(Struct):
    code: str
    message: str
    request_id: str
    details: None = None
    retry_after: None = None


class Call(NamedTuple):
    store: Store
    """Its events carry this request's id."""
    id: str
    """From the path."""


class Endpoint(NamedTuple):
    method: str
    path: str
    handler: Callable[[Call, Any], Any]
    request: Any
    """The body; for GET, the query string."""
    reply: Any
    public: bool
    reads_journal: bool


class Nothing(Struct):
    pass


class Routes(list[Endpoint]):
    def on(
        self, method: str, path: str, *, public: bool = False, reads_journal: bool = False
    ) -> Callable[[F], F]:
        def register(handler: F) -> F:
            hints = get_type_hints(handler)
            self.append(
                Endpoint(method, path, handler, hints["request"], hints["return"], public, reads_journal)
            )
            return handler

        return register


def openapi(endpoints: list[Endpoint]) -> dict[str, Any]:
    types = list(dict.fromkeys([Problem, *(kind for one in endpoints for kind in (one.request, one.reply))]))
    schemas, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    schema_of = dict(zip(types, schemas, strict=True))

    def content(kind: Any) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": schema_of[kind]}}}

    paths: dict[str, dict[str, Any]] = {}
    for one in endpoints:
        empty = one.reply is type(None)
        done = (
            {"204": {"description": "Done"}}
            if empty
            else {"200": {"description": "Done"} | content(one.reply)}
        )
        parameters = [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in re.findall(r"{(\w+)}", one.path)
        ]
        operation: dict[str, Any] = {
            "operationId": one.handler.__name__,
            "summary": one.handler.__doc__,
            "parameters": parameters,
            "responses": done | {"default": {"description": "Refused or failed"} | content(Problem)},
            "security": [] if one.public else [{"token": []}],
        }
        if one.method == "GET":
            given = components[schema_of[one.request]["$ref"].rpartition("/")[2]]["properties"]
            parameters += [{"name": name, "in": "query", "schema": schema} for name, schema in given.items()]
        else:
            operation["requestBody"] = content(one.request)
        paths.setdefault(one.path, {})[one.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "memgui", "version": version("memgui")},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
