"""Holds a running server to the OpenAPI description that it serves.

Usage: check_openapi.py SOCKET

Calls every operation in the order written, with its examples, and exits with 1 if a reply is not as
described. A path's {id} is that of the last thing created. Prints each operation as `METHOD PATTERN ROLE`.
"""

import http.client
import json
import re
import socket
import sys
from dataclasses import dataclass
from typing import Any, Iterator

import jsonschema
import yaml

Tree = dict[str, Any]
PARAMETER = re.compile(r"\{(\w+)\}")


@dataclass
class Reply:
    status: int
    media_type: str
    body: bytes


def send(socket_path: str, method: str, path: str, body: Any = None) -> Reply:
    connection = http.client.HTTPConnection("localhost")
    with socket.socket(socket.AF_UNIX) as connection.sock:
        connection.sock.settimeout(60)
        connection.sock.connect(socket_path)
        connection.request(method, path, None if body is None else json.dumps(body))
        response = connection.getresponse()
        return Reply(response.status, response.headers.get_content_type(), response.read())


def expanded(tree: Any, root: Tree) -> Any:
    """With references filled in, and objects closed, so that a field that nobody described is a fault."""
    if isinstance(tree, list):
        return [expanded(item, root) for item in tree]
    if not isinstance(tree, dict):
        return tree
    own = {key: expanded(value, root) for key, value in tree.items() if key != "$ref"}
    if "$ref" in tree:
        target = root
        for step in tree["$ref"].split("/")[1:]:
            target = target[step]
        named = expanded(target, root)
        return {"allOf": [named, own]} if "required" in own else named | own
    return {"additionalProperties": False} | own if "properties" in own else own


def schema_faults(value: Any, schema: Tree) -> Iterator[str]:
    jsonschema.Draft202012Validator.check_schema(schema)
    for error in jsonschema.Draft202012Validator(schema).iter_errors(value):
        yield f"{error.json_path}: {error.message}"


def reply_faults(reply: Reply, operation: Tree) -> Iterator[str]:
    responses = operation["responses"]
    content = responses.get(str(reply.status), responses["default"])["content"]
    if reply.media_type not in content:
        yield f"status {reply.status} came as {reply.media_type}"
    elif "schema" in content[reply.media_type]:
        value = json.loads(reply.body) if reply.media_type == "application/json" else reply.body.decode()
        yield from schema_faults(value, content[reply.media_type]["schema"])


class Tour:
    def __init__(self, socket_path: str) -> None:
        self.socket_path = socket_path
        self.last_created: object = None

    def example_path(self, template: str, item: Tree) -> str:
        examples = {parameter["name"]: parameter.get("example") for parameter in item.get("parameters", [])}
        return PARAMETER.sub(lambda name: str(examples[name[1]] or self.last_created), template)

    def faults(self, method: str, template: str, item: Tree) -> Iterator[str]:
        operation = item[method.lower()]
        request = operation.get("requestBody", {}).get("content", {}).get("application/json")
        body = request["example"] if request else None
        if request:
            yield from schema_faults(body, request["schema"])
        reply = send(self.socket_path, method, self.example_path(template, item), body)
        if str(reply.status) not in operation["responses"]:
            yield f"the example got {reply.status}: {reply.body!r}"
        yield from reply_faults(reply, operation)
        if reply.status == 201 and isinstance(made := json.loads(reply.body), dict):
            self.last_created = made.get("id")
        if PARAMETER.search(template):
            refusal = send(self.socket_path, method, PARAMETER.sub("999999", template), body)
            if not 400 <= refusal.status < 500:
                yield f"something that does not exist got {refusal.status}"
            yield from reply_faults(refusal, operation)


def main() -> int:
    tour = Tour(sys.argv[1])
    description = yaml.safe_load(send(tour.socket_path, "GET", "/v1/openapi.yaml").body)
    status = 0
    for template, item in expanded(description["paths"], description).items():
        for method in [key.upper() for key in item if key != "parameters"]:
            print(method, PARAMETER.sub("*", template), item[method.lower()]["x-role"])
            for fault in tour.faults(method, template, item):
                print(f"{method} {template}: {fault}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
