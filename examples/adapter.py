"""One adapter for a library in TileOPs' style: params go to a constructor, inputs to the call.

poolcheck run --op 'M??imumFwdOp' --op MaxPool2dFwdOp --kernel examples/adapter.py
"""

import functools
from types import SimpleNamespace
from typing import Any

import torch


class Maximum:
    def __call__(self, input: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
        return torch.where((input > other) | input.isnan(), input, other)


class Minimum:
    def __call__(self, input: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
        return torch.where((input < other) | input.isnan(), input, other)


# Import your own here, as in `import tileops.ops as library`. It has a class for each op.
library = SimpleNamespace(
    MaximumFwdOp=Maximum, MinimumFwdOp=Minimum, MaxPool2dFwdOp=torch.nn.MaxPool2d
)


@functools.lru_cache(
    maxsize=None, typed=True
)  # A constructor may compile, which is not to be timed.
def construct(op: str, /, **params: Any) -> Any:
    if not hasattr(library, op):
        raise NotImplementedError(f"the library has no {op}")
    for name, value in params.items():
        if name.endswith("dtype") and isinstance(value, str):
            params[name] = getattr(torch, value.removeprefix("torch."))
    return getattr(library, op)(**params)


def run(op: str, *inputs: torch.Tensor, **params: Any) -> Any:
    return construct(op, **params)(*inputs)
