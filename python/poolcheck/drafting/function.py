"""Reads a Python function and the example inputs that its file gives."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from poolcheck.drafting.problem import Json, Problem, Unreadable, call_of
from poolcheck.solutions import parameters_of, positional

REFERENCE_NAMES = ("reference", "ref", "run")
EXAMPLE_NAMES = ("example_inputs", "get_inputs")


def name_arguments(function: Callable[..., Any], values: Any) -> dict[str, Any]:
    """One example's arguments by name, in the order of the function's parameters."""
    names = [each.name for each in positional(parameters_of(function))]
    if isinstance(values, Mapping):
        return {name: values[name] for name in names if name in values} | dict(values)
    names += [f"arg{index}" for index in range(len(names), len(values))]
    return dict(zip(names, values, strict=False))


def reference_name(path: Path, module: ModuleType) -> str:
    defined = [
        name
        for name, value in vars(module).items()
        if inspect.isfunction(value) and value.__module__ == module.__name__
        if name not in EXAMPLE_NAMES and not name.startswith("_")
    ]
    candidates = [name for name in REFERENCE_NAMES if hasattr(module, name)][:1] or defined
    if len(candidates) != 1:
        listed = f"; it has {', '.join(defined)}" if defined else ""
        raise Unreadable(f"name the reference, as in {path.name}:FUNCTION{listed}")
    return candidates[0]


def examples_of(module: ModuleType) -> list[Any]:
    """`example_inputs` is one call's arguments or a list of such, or a function that gives that."""
    given = next((getattr(module, name) for name in EXAMPLE_NAMES if hasattr(module, name)), None)
    if given is None:
        raise Unreadable(
            "it gives no example inputs; add, for instance, "
            "`def example_inputs(): return torch.randn(64, 1024), 1e-5`"
        )
    return as_examples(given() if callable(given) else given)


def as_examples(given: Any) -> list[Any]:
    if isinstance(given, Mapping):
        return [given]
    if not isinstance(given, (tuple, list)):
        return [(given,)]
    given = list(given)
    several = given and all(isinstance(each, (tuple, list, Mapping)) for each in given)
    return given if several else [given]


def seen_values(tensors: Sequence[Any]) -> Json:
    """What the examples of an integer input hold."""
    first = tensors[0]
    if first.is_floating_point() or first.is_complex() or first.dtype == torch.bool:
        return {}
    if any(each.is_meta or each.numel() == 0 for each in tensors):
        return {}
    low, high = min(int(x.min()) for x in tensors), max(int(x.max()) for x in tensors)
    rises = all(x.ndim == 1 and x[0] == 0 and bool((x.diff() >= 0).all()) for x in tensors)
    return {"range": [low, high], "ends": [int(x[-1]) for x in tensors] if rises else []}


def read(path: Path, module: ModuleType, symbol: str) -> Problem:
    symbol = symbol or reference_name(path, module)
    reference = getattr(module, symbol, None)
    if not callable(reference):
        raise Unreadable(f"it has no function `{symbol}`")
    named = [name_arguments(reference, each) for each in examples_of(module)]
    calls = [call_of(each) for each in named]
    forms = {(*((x["name"], len(x["shape"])) for x in c["inputs"]), *c["params"]) for c in calls}
    if len(forms) > 1:
        raise Unreadable("its examples must all give the same arguments, with the same ranks")
    return Problem(
        name=path.stem if symbol in REFERENCE_NAMES else symbol,
        symbol=symbol,
        reference=reference,
        inputs=[seen_values([each[x["name"]] for each in named]) for x in calls[0]["inputs"]],
        examples=[{"call": call} for call in calls],
        kernel_rules=list(getattr(module, "SHAPE_RULES", ())),
        check=dict(getattr(module, "CHECK", {})),
    )
