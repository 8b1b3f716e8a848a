"""Evaluates the ARM template expressions that Bicep emits for infra/. Any other function is an error."""

import json
import re
import uuid
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Functions = Mapping[str, Callable[..., Any]]
TOKEN = re.compile(r"'(?:[^']|'')*'|-?\d+|\w+|\S")


def union(first: Any, second: Any) -> Any:
    return first | second if isinstance(first, dict) else first + [item for item in second if item not in first]


PURE: Functions = {
    "add": lambda a, b: a + b,
    "concat": lambda *arrays: [item for array in arrays for item in array],
    "createArray": lambda *items: list(items),
    "createObject": lambda *items: dict(zip(items[::2], items[1::2], strict=True)),
    "div": lambda a, b: a // b,
    "empty": lambda value: len(value) == 0,
    "equals": lambda a, b: a == b,
    "filter": lambda items, keep: list(filter(keep, items)),
    "format": lambda text, *values: text.format(*values),
    "guid": lambda *parts: str(uuid.uuid5(uuid.NAMESPACE_URL, "-".join(parts))),
    "items": lambda members: [{"key": key, "value": members[key]} for key in sorted(members)],
    "join": lambda items, separator: separator.join(items),
    "length": len,
    "map": lambda items, change: list(map(change, items)),
    "max": max,
    "mul": lambda a, b: a * b,
    "not": lambda value: not value,
    "null": lambda: None,
    "or": lambda *values: any(values),
    "replace": lambda text, old, new: text.replace(old, new),
    "string": lambda value: value if isinstance(value, str) else json.dumps(value),
    "toLower": str.lower,
    "union": union,
}


@dataclass
class Call:
    name: str
    arguments: list[Any]


def parse(tokens: deque[str]) -> Any:
    token = tokens.popleft()
    if token.startswith("'"):
        return token[1:-1].replace("''", "'")
    if token.lstrip("-").isdigit():
        return int(token)
    while tokens.popleft() == ".":
        token += "." + tokens.popleft()
    node = Call(token, [])
    while tokens[0] != ")":
        node.arguments.append(parse(tokens))
        if tokens[0] == ",":
            tokens.popleft()
    tokens.popleft()
    while tokens and tokens[0] in (".", "["):
        if tokens.popleft() == ".":
            node = Call("member", [node, tokens.popleft()])
        else:
            node = Call("member", [node, parse(tokens)])
            tokens.popleft()
    return node


def run(node: Any, functions: Functions) -> Any:
    match node:
        case Call("member", [owner, key]):
            return run(owner, functions)[run(key, functions)]
        case Call("if", [condition, then, otherwise]):
            return run(then if run(condition, functions) else otherwise, functions)
        case Call("lambda", [name, body]):
            return lambda value: run(body, {**functions, "lambdaVariables": {name: value}.__getitem__})
        case Call(name, arguments):
            return functions[name](*(run(argument, functions) for argument in arguments))
    return node


def evaluate(value: Any, functions: Functions) -> Any:
    """Resolves every expression and property loop in a piece of a template."""
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
        return run(parse(deque(TOKEN.findall(value[1:-1]))), {**PURE, **functions})
    if isinstance(value, list):
        return [evaluate(item, functions) for item in value]
    if isinstance(value, dict):
        members = {evaluate(key, functions): evaluate(item, functions) for key, item in value.items() if key != "copy"}
        for loop in value.get("copy", []):
            members[loop["name"]] = repeat(loop["input"], loop["count"], functions)
        return members
    return value


def repeat(value: Any, count: Any, functions: Functions) -> list[Any]:
    turns = range(evaluate(count, functions))
    return [evaluate(value, {**functions, "copyIndex": lambda *_, turn=turn: turn}) for turn in turns]
