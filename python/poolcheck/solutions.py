"""Calls functions and modules that were written for other harnesses, as they are.

poolcheck passes a kernel its inputs by position and its params by name. KernelBench has a module
class instead. FlashInfer-Bench and SOL-ExecBench pass everything by position, the outputs last.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from types import ModuleType
from typing import Any

import torch
from torch.utils._python_dispatch import _disable_current_modes

#: A spec's inputs that are a module's weights, and its params that go to the constructor.
WEIGHT_PREFIX = "self_"
CONSTRUCTOR_PREFIX = "init_"


def default_symbol(module: ModuleType) -> str:
    return "ModelNew" if hasattr(module, "ModelNew") and not hasattr(module, "run") else "run"


def in_our_convention(
    found: Callable[..., Any], inputs: Sequence[str], params: Sequence[str]
) -> Callable[..., Any]:
    """`found` itself, or a wrapper of it that takes the spec's inputs and params."""
    if isinstance(found, type) and issubclass(found, torch.nn.Module):
        return ModuleCall(found, inputs)
    parameters = parameters_of(found)
    names = [each.name for each in positional(parameters)]
    offered = {"op", "outputs"} - {*inputs, *params}
    if any(each.name in offered or each.kind == each.VAR_POSITIONAL for each in parameters):
        return found
    unnamed = [name for name in params if all(name != each.name for each in parameters)]
    if any(each.kind == each.VAR_KEYWORD for each in parameters):
        unnamed = []
    open_places = [name for name in required_names(parameters) if name not in params]

    def returning(*tensors: Any, **values: Any) -> Any:
        return call_by_position(found, names, tensors, values, unnamed)

    def filling(*tensors: Any, outputs: Sequence[Any], **values: Any) -> None:
        call_by_position(found, names, tensors, values, unnamed, outputs)

    if len(open_places) > len(inputs) + len(unnamed):
        return filling
    renamed = unnamed and len(open_places) == len(inputs) + len(unnamed)
    return returning if renamed or set(names[: len(inputs)]) & set(params) else found


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (ValueError, TypeError):  # A built-in, such as torch.add.
        return []


def positional(parameters: Sequence[inspect.Parameter]) -> list[inspect.Parameter]:
    return [each for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]


def required_names(parameters: Sequence[inspect.Parameter]) -> list[str]:
    return [each.name for each in positional(parameters) if each.default is each.empty]


def call_by_position(
    function: Callable[..., Any],
    names: Sequence[str],
    tensors: Sequence[Any],
    params: Mapping[str, Any],
    unnamed: Sequence[str],
    outputs: Sequence[Any] = (),
) -> Any:
    """A param takes the place that has its name. Tensors, other params and outputs follow."""
    keywords = dict(params)
    waiting = [*tensors, *(keywords.pop(name) for name in unnamed), *outputs]
    arguments = []
    for name in names:
        if name not in keywords and not waiting:
            break
        arguments.append(keywords.pop(name) if name in keywords else waiting.pop(0))
    return function(*arguments, *waiting, **keywords)


def weights_of(module: Any) -> dict[str, Any]:
    """Parameters, buffers and plain tensor attributes, by their dotted paths."""
    weights = dict(module.named_parameters()) | dict(module.named_buffers())
    for path, part in module.named_modules():
        for name, value in vars(part).items():
            if isinstance(value, torch.Tensor):
                weights[f"{path}.{name}".lstrip(".")] = value
    return weights


def weight_name(path: str) -> str:
    return WEIGHT_PREFIX + path.replace(".", "_")


def construct(module_class: Any, arguments: Sequence[Any], device: Any) -> Any:
    """The module in training mode, as KernelBench runs it, but with no dropout."""
    if device.type == "meta":
        # It saves drawing the weights, but fails if the constructor reads a tensor's values.
        with suppress(RuntimeError, NotImplementedError), device:
            return without_state(instantiate(module_class, arguments))
    with torch.device("cpu"):
        return without_state(instantiate(module_class, arguments)).to(device)


def instantiate(module_class: Any, arguments: Sequence[Any]) -> Any:
    """A spec does not tell lists from tuples, so this tries both."""
    try:
        return module_class(*arguments)
    except (TypeError, AttributeError):
        return module_class(*(list(x) if isinstance(x, tuple) else x for x in arguments))


def without_state(module: Any) -> Any:
    """Makes the module's results depend on its inputs and weights alone."""
    for part in module.modules():
        if isinstance(part, torch.nn.modules.dropout._DropoutNd):
            part.eval()
        if isinstance(part, torch.nn.modules.batchnorm._NormBase):
            part.num_batches_tracked = None
    return module.requires_grad_(False)


class ModuleCall:
    """A module class as a function. The weights that it is given replace the module's own."""

    def __init__(self, module_class: Any, inputs: Sequence[str]) -> None:
        self.module_class, self.inputs = module_class, inputs
        self.arguments: list[Any] = []
        self.built: dict[tuple[Any, Any], tuple[Any, dict[str, str]]] = {}

    def __call__(self, *tensors: Any, **params: Any) -> Any:
        named = dict(zip(self.inputs, tensors, strict=True))
        weights = {name: named.pop(name) for name in self.inputs if name.startswith(WEIGHT_PREFIX)}
        arguments = [params.pop(key) for key in list(params) if key.startswith(CONSTRUCTOR_PREFIX)]
        if arguments != self.arguments:
            self.arguments, self.built = arguments, {}
        device = tensors[0].device
        dtype = next((each.dtype for each in tensors if each.is_floating_point()), None)
        if (device, dtype) not in self.built:
            with _disable_current_modes():  # Building it is no part of a traced call.
                module = construct(self.module_class, arguments, device).to(dtype=dtype)
            self.built[device, dtype] = module, match_weights(module, weights)
        module, paths = self.built[device, dtype]

        def forward(*values: Any, **keywords: Any) -> Any:
            state = {paths[name]: tensor for name, tensor in weights.items()}
            return torch.func.functional_call(module, state, values, keywords)

        names = [each.name for each in positional(parameters_of(module.forward))]
        unnamed = [name for name in params if name not in names]
        return call_by_position(forward, names, list(named.values()), params, unnamed)


def match_weights(module: Any, given: Mapping[str, Any]) -> dict[str, str]:
    """The path of each given weight: the one of its name, else the next one of its shape."""
    own = weights_of(module)
    paths = {weight_name(path): path for path in own if weight_name(path) in given}
    for name, tensor in given.items():
        if name in paths:
            continue
        fitting = (p for p in own if p not in paths.values() and own[p].shape == tensor.shape)
        paths[name] = next(fitting, "")
        if not paths[name]:
            raise ValueError(
                f"{type(module).__name__} has no parameter or buffer of shape "
                f"{list(tensor.shape)} to hold the input `{name}`"
            )
    return paths
