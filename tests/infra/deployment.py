"""Works out the resources that a compiled template asks Azure for. It models no resource provider."""

import json
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from expression import Functions, evaluate, repeat

ROOT = Path(__file__).parents[2]
Json = dict[str, Any]


@cache
def compiled(name: str) -> Json:
    command = ["bicep", "build", "--no-restore", "--stdout", str(ROOT / "infra" / name)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    if done.returncode or done.stderr:
        raise AssertionError(f"bicep build {name}:\n{done.stderr}")
    template: Json = json.loads(done.stdout)
    return template


def values(parameters: Json) -> Json:
    return {name: parameter["value"] for name, parameter in parameters.items()}


def read_parameters(path: Path) -> Json:
    return values(json.loads(path.read_text())["parameters"])


def resource_id(kind: str, *names: str) -> str:
    return "/".join([kind, *names])


def check_parameter(name: str, declared: Json, value: Any) -> None:
    kind = {"string": str, "int": int, "bool": bool, "array": list, "object": dict}[declared["type"]]
    assert type(value) is kind, f"{name} is not {declared['type']}"
    for item in value if isinstance(value, list) else [value]:
        assert item in declared.get("allowedValues", [item]), f"{name} may not be {item}"
    assert "minValue" not in declared or value >= declared["minValue"], f"{name} is too small"


class Deployment:
    """`running_image` stands for what the prepare script finds in the resource group."""

    def __init__(self, template: Json, parameters: Json, running_image: str = "") -> None:
        self.running_image = running_image
        self.functions: Functions = {
            "parameters": lambda name: self.parameters[name],
            "variables": lambda name: self._variable(template["variables"], name),
            "reference": self._reference,
            "resourceGroup": lambda: {"id": "group", "name": "votum", "location": "westeurope"},
            "subscription": lambda: {"tenantId": "tenant"},
            "resourceId": resource_id,
            "subscriptionResourceId": resource_id,
            "extensionResourceId": resource_id,
            "uniqueString": lambda _: "abcdefghijklm",
            "utcNow": lambda: "20270101T000000Z",
            **{
                f"{space['namespace']}.{name}": self._user_function(function)
                for space in template.get("functions", [])
                for name, function in space["members"].items()
            },
        }
        declared = template["parameters"]
        assert parameters.keys() <= declared.keys(), f"unknown parameters {parameters.keys() - declared.keys()}"
        self.parameters = dict(parameters)
        for name in declared:
            if name not in parameters:
                self.parameters[name] = evaluate(declared[name]["defaultValue"], self.functions)
            check_parameter(name, declared[name], self.parameters[name])

        resources = template["resources"]
        self.declared: Json = resources if isinstance(resources, dict) else {str(n): r for n, r in enumerate(resources)}
        self.modules: dict[str, Deployment] = {}
        self.resources: list[Json] = []
        for symbol, resource in self.declared.items():
            if resource.get("existing") or not evaluate(resource.get("condition", True), self.functions):
                continue
            if resource["type"] == "Microsoft.Resources/deployments":
                self.resources += self._module(symbol).resources
            else:
                body = {key: value for key, value in resource.items() if key not in ("copy", "dependsOn")}
                self.resources += repeat(body, resource.get("copy", {}).get("count", 1), self.functions)
        self.outputs: Json = evaluate(template.get("outputs", {}), self.functions)

    def all(self, kind: str) -> list[Json]:
        return [resource for resource in self.resources if resource["type"].endswith(f"/{kind}")]

    def one(self, kind: str) -> Json:
        """The properties of the only resource of this kind."""
        [resource] = self.all(kind)
        properties: Json = resource["properties"]
        return properties

    def _variable(self, variables: Json, name: str) -> Any:
        loops = [loop for loop in variables.get("copy", []) if loop["name"] == name]
        return evaluate({"copy": loops} if loops else {name: variables[name]}, self.functions)[name]

    @staticmethod
    def _user_function(function: Json) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            bound = dict(zip((parameter["name"] for parameter in function["parameters"]), arguments, strict=True))
            return evaluate(function["output"]["value"], {"parameters": bound.__getitem__})

        return call

    def _module(self, symbol: str) -> "Deployment":
        if symbol not in self.modules:
            properties = self.declared[symbol]["properties"]
            parameters = values(evaluate(properties["parameters"], self.functions))
            self.modules[symbol] = Deployment(properties["template"], parameters, self.running_image)
        return self.modules[symbol]

    def _reference(self, target: str, _api_version: str = "") -> Json:
        if resource := self.declared.get(target):
            assert evaluate(resource.get("condition", True), self.functions), f"{target} is read but not deployed"
            if resource["type"] == "Microsoft.Resources/deployments":
                return {"outputs": self._module(target).outputs}
            target = evaluate(resource["name"], self.functions)
        name = target.rpartition("/")[2]
        return {
            "principalId": f"principal of {name}",
            "clientId": f"client of {name}",
            "loginServer": "registry.example",
            "vaultUri": "https://vault.example/",
            "documentEndpoint": "https://cosmos.example/",
            "defaultDomain": "apps.example",
            "outputs": {"runningImage": self.running_image},
        }
