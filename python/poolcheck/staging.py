"""Writes a kernel, a reference and example inputs as files that the program can load."""

import keyword
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch

from poolcheck.drafting.function import EXAMPLE_NAMES, REFERENCE_NAMES, as_examples, name_arguments
from poolcheck.pickling import save
from poolcheck.program import PathLike, UsageError
from poolcheck.solutions import parameters_of, positional, required_names

FILE = '''"""Written by poolcheck.check."""

from pathlib import Path

from poolcheck.pickling import load

globals().update(load(Path(__file__).with_suffix(".pickle")))


def {symbol}({parameters}):
    return _function({arguments})
'''
UNTELLING_NAMES = (*REFERENCE_NAMES, *EXAMPLE_NAMES, "kernel", "apply", "forward", "wrapper")


class Staged(NamedTuple):
    kernel: str
    reference: str
    device: str


def without_floats(value: Any) -> Any:
    """Only integers' values say something of a call, so other tensors travel without data."""
    if not isinstance(value, torch.Tensor):
        return value
    if value.is_floating_point() or value.is_complex():
        return torch.empty_strided(value.shape, value.stride(), dtype=value.dtype, device="meta")
    return value.cpu()


def write(
    path: Path, symbol: str, parameters: Sequence[str], arguments: Sequence[str], **values: Any
) -> str:
    save(path.with_suffix(".pickle"), values)
    text = FILE.format(
        symbol=symbol, parameters=", ".join(parameters), arguments=", ".join(arguments)
    )
    path.write_text(text, "utf-8")
    return f"{path}:{symbol}"


def op_symbol(*functions: Any) -> str:
    """The drafted op is named after its reference's symbol, so that gets the first telling name."""
    for function in functions:
        name = re.sub(r"\W", "", getattr(function, "__name__", ""), flags=re.ASCII).strip("_")
        if name.isidentifier() and not keyword.iskeyword(name) and name not in UNTELLING_NAMES:
            return name
    return "checked"


def stage(
    folder: Path,
    kernel: Callable[..., Any] | PathLike,
    reference: Callable[..., Any],
    inputs: Sequence[Any],
    rules: Sequence[str],
    settings: Mapping[str, Any],
) -> Staged:
    given = as_examples(inputs[0] if len(inputs) == 1 else inputs)
    # A built-in or a module does not name its parameters, but the kernel may.
    namer = reference if positional(parameters_of(reference)) or not callable(kernel) else kernel
    examples = [name_arguments(namer, each) for each in given]
    tensors = [value for value in examples[0].values() if isinstance(value, torch.Tensor)]
    if not callable(reference) or not tensors:
        raise UsageError("give a kernel, a reference function, and example inputs with a tensor")
    names = list(examples[0])
    places = list(name_arguments(namer, names))
    arguments = [
        name if name == at else f"{name}={name}" for name, at in zip(names, places, strict=True)
    ]

    reference_file = write(
        folder / "checked_reference.py",
        op_symbol(kernel, reference),
        names,
        arguments,
        _function=reference,
        example_inputs=[{key: without_floats(x) for key, x in each.items()} for each in examples],
        SHAPE_RULES=[rules] if isinstance(rules, str) else list(rules),
        CHECK=dict(settings),
    )
    if callable(kernel):
        required = required_names(parameters_of(kernel))
        asks = any(each.name == "outputs" for each in parameters_of(kernel))
        more = ["outputs=outputs"] if asks else ["*outputs"] if len(required) > len(names) else []
        # A kernel gets its tensors by position, so they come before the params.
        ordered = sorted(names, key=lambda name: not isinstance(examples[0][name], torch.Tensor))
        parameters = [*ordered, "*", "outputs"] if more else ordered
        path = folder / "checked_kernel.py"
        kernel = write(path, "run", parameters, arguments + more, _function=kernel)
    device = "auto" if tensors[0].is_meta else str(tensors[0].device)
    return Staged(os.fspath(kernel), reference_file, device)
