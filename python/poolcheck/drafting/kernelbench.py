"""Reads a KernelBench problem: `Model`, `get_inputs` and `get_init_inputs`."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from poolcheck.drafting.function import name_arguments
from poolcheck.drafting.problem import Problem, call_of
from poolcheck.drafting.tracer import Recorder
from poolcheck.solutions import CONSTRUCTOR_PREFIX, construct, weight_name, weights_of

META = torch.device("meta")
# The ATen calls of a `get_inputs` that only draws values, or scales them.
PLAIN_DRAWS = {"rand", "randn", "randint", "empty", "uniform", "normal", "_to_copy", "mul"}


@dataclass
class Instance:
    """The problem's arguments, with some of its module-level constants changed."""

    sizes: dict[str, int]
    constructor: list[Any]
    forward: list[Any]

    def shapes(self) -> list[list[int]]:
        return [list(each.shape) for each in self.forward if isinstance(each, torch.Tensor)]

    def scalars(self) -> list[Any]:
        return [x for x in self.constructor + self.forward if not isinstance(x, torch.Tensor)]


def is_problem(module: ModuleType) -> bool:
    return hasattr(module, "Model") and hasattr(module, "get_inputs")


def assigned_constants(statement: ast.stmt) -> list[str]:
    """The names that the statement sets without reading another name."""
    names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
    if not isinstance(statement, ast.Assign) or any(isinstance(n.ctx, ast.Load) for n in names):
        return []
    return [node.id for node in names]


def without_data(function: Callable[[], Any]) -> list[Any]:
    try:
        with META:
            return list(function())
    except (RuntimeError, NotImplementedError):
        return list(function())


def instantiate(path: Path, changed: Mapping[str, int]) -> Instance:
    """Runs the file one statement at a time, so that derived constants follow a changed one."""
    sizes: dict[str, int] = {}

    def replaced(name: str, value: Any) -> Any:
        if isinstance(value, (tuple, list)):
            return type(value)(replaced(f"{name}_{i}", item) for i, item in enumerate(value))
        if type(value) is int:
            value = sizes[name] = changed.get(name, value)
        return value

    scope: dict[str, Any] = {"__name__": "poolcheck_problem", "__file__": str(path)}
    for statement in ast.parse(path.read_bytes()).body:
        exec(compile(ast.Module([statement], []), path, "exec"), scope)
        for name in assigned_constants(statement):
            scope[name] = replaced(name, scope[name])
    constructor = list(scope.get("get_init_inputs", list)())
    return Instance(sizes, constructor, without_data(scope["get_inputs"]))


def name_axes(path: Path, base: Instance) -> tuple[list[list[str]], dict[str, int]]:
    """Names each axis that is a constant of the file, unless the module is built for its value."""
    shapes = base.shapes()
    texts = [[str(size) for size in shape] for shape in shapes]
    symbols = {}
    for name, value in base.sizes.items():
        try:
            other = instantiate(path, base.sizes | {name: value + 1})
        except Exception:  # The file insists on this value.
            continue
        same_ranks = list(map(len, other.shapes())) == list(map(len, shapes))
        if other.scalars() != base.scalars() or not same_ranks:
            continue
        moved = [
            (index, axis, size)
            for index, shape in enumerate(other.shapes())
            for axis, size in enumerate(shape)
            if size != shapes[index][axis]
        ]
        if moved and all(shapes[i][axis] == value == size - 1 for i, axis, size in moved):
            symbols[name] = value
            for index, axis, _ in moved:
                texts[index][axis] = name
    return texts, symbols


def weight_inputs(model_class: Any, arguments: list[Any]) -> tuple[Any, dict[str, Any]]:
    """The module, and its weights without the buffers that it computes itself, such as masks."""
    model = construct(model_class, arguments, META)
    weights = weights_of(model)
    learned = dict(model.named_parameters())
    others = [path for path in weights if path not in learned and "running_" not in path]
    if others:
        first, second = (
            weights_of(construct(model_class, arguments, torch.device("cpu"))) for _ in range(2)
        )
        for path in others:
            if torch.equal(first[path], second[path]):
                del weights[path]
    return model, {weight_name(path): tensor for path, tensor in weights.items()}


def notes_on_values(module: ModuleType) -> list[str]:
    """A solution may rely on what `get_inputs` makes of its values, as on a triangular matrix."""
    with Recorder([]) as recorder:
        without_data(module.get_inputs)
    steps = sorted({step["op"] for step in recorder.steps} - PLAIN_DRAWS)
    if not steps:
        return []
    return [
        f"Guess: the kernel takes any values, though `get_inputs` uses {', '.join(steps)}.",
        "If it relies on that, prepare the inputs with `check.inputs`.",
    ]


def read(path: Path, module: ModuleType, sizes: Mapping[str, int]) -> Problem:
    base = instantiate(path, sizes)
    model, weights = weight_inputs(module.Model, base.constructor)
    named = name_arguments(partial(module.Model.__init__, model), base.constructor)
    constructor = {CONSTRUCTOR_PREFIX + name: value for name, value in named.items()}
    call = call_of(name_arguments(model.forward, base.forward) | weights | constructor)
    shapes, symbols = name_axes(path, base)
    shapes += [[str(size) for size in weight.shape] for weight in weights.values()]
    return Problem(
        name=path.stem,
        symbol="Model",
        reference=module.Model,
        inputs=[{"shape": shape} for shape in shapes],
        examples=[{"call": call, "symbols": symbols}],
        sizes=base.sizes,
        fixed_params=list(constructor),
        notes=notes_on_values(module),
    )
