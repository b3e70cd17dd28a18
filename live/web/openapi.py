"""/openapi.json, made from the routes and the types in their operations' signatures."""

import re
from collections.abc import Sequence
from functools import cache
from types import UnionType
from typing import Any, Union, get_args, get_origin

import msgspec

from live import __version__, codec
from live.auth.callers import ANYONE
from live.web import repeats
from live.web.endpoints import Endpoint
from live.wire import BOARD_NAME, ROLES, Failure

_DATA = ("application/json", "application/msgpack")
_PATH_SCHEMAS = {
    "board": {"type": "string", "pattern": f"^{BOARD_NAME}$"},
    "id": {"type": "string", "minLength": 1},
}


@cache
def document(endpoints: Sequence[Endpoint]) -> bytes:
    used = [Failure, *(kind for e in endpoints for kind in (e.query, e.body, not e.media and e.returns))]
    kinds = [one for kind in used if kind for one in _alternatives(kind)]
    found, components = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    for component in components.values():
        for field in component.get("properties", {}).values():
            if field.get("default", ...) is None:  # It stands for an absent field, which may not be a value.
                del field["default"]
    schemas = dict(zip(map(id, kinds), found))

    def content(kind: Any) -> dict[str, Any]:
        options = [schemas[id(one)] for one in _alternatives(kind)]
        schema = options[0] if len(options) == 1 else {"anyOf": options}
        return {"content": {media: {"schema": schema} for media in _DATA}}

    paths: dict[str, dict[str, Any]] = {}
    for endpoint in endpoints:
        parameters = [
            {"name": name, "in": "path", "required": True, "schema": _PATH_SCHEMAS[name]}
            for name in re.findall(r"\{(\w+)\}", endpoint.path)
        ]
        if endpoint.query:
            query = components[schemas[id(endpoint.query)]["$ref"].rpartition("/")[2]]
            parameters += [
                {
                    "name": name,
                    "in": "query",
                    "required": name in query["required"],
                    "schema": _not_null(schema),
                }
                for name, schema in query["properties"].items()
            ]
        if endpoint.method != "GET":
            parameters.append({"name": repeats.PARAMETER, "in": "query", "schema": {"type": "string"}})
        answer = (
            {"content": {media: {} for media in endpoint.media}}
            if endpoint.media
            else content(endpoint.returns)
        )
        module = endpoint.operation.__module__.rpartition(".")[2]
        operation: dict[str, Any]
        operation = paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = {
            "operationId": f"{module}_{endpoint.operation.__name__}",
            "summary": endpoint.operation.__doc__,
            "description": f"Least role: {ROLES[endpoint.needs]}.",
            "security": [{"bearer": []}, *([{}] if endpoint.needs == ANYONE else [])],
            "parameters": parameters,
            "responses": {
                "200": {"description": "Done", **answer},
                "default": {"description": "Refused", **content(Failure)},
            },
        }
        if endpoint.family:
            operation["description"] += f" With a name that ends in `*`: {endpoint.family.operation.__doc__}"
        if endpoint.takes_file:
            file = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
            operation["requestBody"] = {"required": True, "content": file}
        elif endpoint.body:
            operation["requestBody"] = {"required": True, **content(endpoint.body)}
    schemes = {"bearer": {"type": "http", "scheme": "bearer"}}
    return codec.to_json(
        {
            "openapi": "3.1.0",
            "info": {"title": "live", "version": __version__},
            "paths": paths,
            "components": {"schemas": components, "securitySchemes": schemes},
        }
    )


def _alternatives(kind: Any) -> tuple[Any, ...]:
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


def _not_null(schema: dict[str, Any]) -> dict[str, Any]:
    """A query says null by leaving the parameter out."""
    found: dict[str, Any] = next((one for one in schema.get("anyOf", ()) if one != {"type": "null"}), schema)
    return found
