"""Finds the user's function, and calls it with the arguments that it asks for."""

import inspect
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from poolcheck.solutions import default_symbol, in_our_convention, parameters_of

from poolcheck_host.faults import Fault, Json
from poolcheck_host.importing import import_api, import_file


def param_value(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(param_value(item) for item in value)
    return float(value) if value in ("nan", "inf", "-inf", "-0.0") else value


def as_list(returned: Any) -> list[Any]:
    return list(returned) if isinstance(returned, (tuple, list)) else [returned]


def find_in_file(file: Path, symbol: str) -> Any:
    module = import_file(file)
    symbol = symbol or default_symbol(module)
    found = getattr(module, symbol, None)
    if not callable(found):
        remedy = "define it, or name another as FILE.py:NAME"
        raise Fault("usage", f"{file} has no function `{symbol}`: {remedy}")
    return found


def by_name(api: Callable[..., Any], inputs: Sequence[str]) -> Callable[..., Any]:
    """Passes the inputs by name where it can, as a param may lie between two of them."""
    known = {each.name for each in parameters_of(api)}
    positional = 1 if set(inputs[1:]) <= known else len(inputs)

    def call(*tensors: Any, **params: Any) -> Any:
        named = dict(zip(inputs[positional:], tensors[positional:], strict=True))
        return api(*tensors[:positional], **named, **params)

    return call


def definition_of(function: Any) -> str:
    """Empty unless the function is its code alone, with no closure."""
    plain = inspect.unwrap(function)
    if not inspect.isfunction(plain) or plain.__closure__:
        return ""
    code = plain.__code__
    return ascii((os.path.realpath(code.co_filename), code.co_firstlineno, code.co_name))


class Function:
    """The user's callable. By naming a parameter `op` or `outputs` it asks for that too."""

    def __init__(self, request: Json, device: torch.device) -> None:
        self.eager: bool = request["eager"]
        self.compiles: bool = request["compile"]
        # A reference makes its masks and tables on no device in particular.
        if self.eager and device.type != "cpu":
            torch.set_default_device(device)
        if request["file"] is None:
            self.definition = ""
            self.source = by_name(import_api(request["symbol"]), request["inputs"])
        else:
            found = find_in_file(Path(os.fsdecode(bytes(request["file"]))), request["symbol"])
            self.definition = definition_of(found)
            self.source = in_our_convention(found, request["inputs"], request["params"])
        self.function: Callable[..., Any] = self.source
        self.parameters = parameters_of(self.source)

    def begin_case(self) -> None:
        """Compiles for each case afresh: after a few shapes, PyTorch would run it eagerly."""
        if self.compiles:
            torch.compiler.reset()
            self.function = torch.compile(self.source, dynamic=False)

    def asks_for(self, name: str, call: Json) -> bool:
        taken = name in call["params"] or any(name == each["name"] for each in call["inputs"])
        return not taken and any(name == each.name for each in self.parameters)

    def __call__(self, call: Json, inputs: list[Any], **offered: Any) -> Any:
        arguments = list(inputs)
        keywords = {name: param_value(value) for name, value in call["params"].items()}
        offered["op"] = call["op"]
        for position, parameter in enumerate(self.parameters):
            if parameter.name not in offered or not self.asks_for(parameter.name, call):
                continue
            if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD and position <= len(arguments):
                arguments.insert(position, offered[parameter.name])
            elif parameter.kind != parameter.VAR_POSITIONAL:
                keywords[parameter.name] = offered[parameter.name]
        return self.function(*arguments, **keywords)
