"""What a user's file says of an op. src/draft/problem.hpp describes each field."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch

Json = dict[str, Any]


class Unreadable(Exception):
    """The file is no problem that can be drafted. The message says what to change."""


@dataclass
class Problem:
    name: str
    symbol: str
    reference: Callable[..., Any]
    inputs: list[Json]
    examples: list[Json]
    sizes: dict[str, int] = field(default_factory=dict)
    rules: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    fixed_params: list[str] = field(default_factory=list)
    kernel_rules: list[str] = field(default_factory=list)
    check: Json = field(default_factory=dict)
    source: str = ""
    inputs_symbol: str = ""
    notes: list[str] = field(default_factory=list)

    def as_json(self) -> Json:
        return {key: value for key, value in vars(self).items() if key != "reference"}


def dtype_name(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def is_literal(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return all(map(is_literal, value))
    return value is None or isinstance(value, (bool, int, float, str))


def to_literal(value: Any) -> Any:
    """JSON has no infinity or NaN, so they travel as strings."""
    if isinstance(value, (list, tuple)):
        return [to_literal(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def call_of(arguments: Mapping[str, Any]) -> Json:
    """Tensors become the call's inputs, and all else its params."""
    inputs, params = [], {}
    for name, value in arguments.items():
        if isinstance(value, torch.Tensor):
            strides = [] if value.is_contiguous() else value.stride()
            shape, dtype = value.shape, dtype_name(value)
            inputs.append({"name": name, "dtype": dtype, "shape": shape, "strides": strides})
        elif is_literal(value):
            params[name] = to_literal(value)
        else:
            raise Unreadable(
                f"the argument `{name}` is a {type(value).__name__}; a spec takes tensors, "
                "numbers, strings, None and lists of numbers"
            )
    if not inputs:
        raise Unreadable("the example inputs hold no tensor")
    return {"op": "", "inputs": inputs, "params": params}
