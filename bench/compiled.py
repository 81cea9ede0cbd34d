"""torch.compile as a kernel for every built-in op: `poolcheck run --kernel bench/compiled.py`."""

import functools
import re
from collections.abc import Callable
from typing import Any

import torch
import torch._inductor.config

functional = torch.nn.functional

# Every shape gets its own compilation, as it does for the built-in kernels.
torch._dynamo.config.recompile_limit = 1000
torch._dynamo.config.accumulated_recompile_limit = 1000
# Block sizes are chosen by timing them, so a choice made beside other processes must not be kept.
torch._inductor.config.autotune_local_cache = False


def pool_nd(x: Any, mode: str, kernel_shape: Any, strides: Any, pads: Any, dilations: Any) -> Any:
    axes = len(kernel_shape)
    strides, dilations, pads = (
        (value,) * count if isinstance(value, int) else value
        for value, count in ((strides, axes), (dilations, axes), (pads, 2 * axes))
    )
    lowest = -torch.inf if x.is_floating_point() else torch.iinfo(x.dtype).min
    widths = [pads[side + axis] for axis in reversed(range(axes)) for side in (0, axes)]
    windows = functional.pad(x, widths, value=lowest if mode == "max" else 0)
    for axis, (taps, step, gap) in enumerate(zip(kernel_shape, strides, dilations, strict=True)):
        windows = windows.unfold(2 + axis, (taps - 1) * gap + 1, step)[..., ::gap]
    reduce = {"max": torch.amax, "sum": torch.sum, "avg": torch.mean}[mode]
    return reduce(windows, tuple(range(-axes, 0))).to(x.dtype)


def eager(op: str) -> Callable[..., Any]:
    """PyTorch's function for an op, whose name is that function's in another case."""
    name = re.sub(r"(?<!^)(?=[A-Z])", "_", op.removesuffix("FwdOp")).lower()
    if name == "pool_nd":
        return pool_nd
    if name == "upsample_bilinear2d":
        return functools.partial(functional.interpolate, mode="bilinear")
    if name.endswith("_indices"):
        pool = getattr(functional, name.removesuffix("_indices"))
        return functools.partial(pool, return_indices=True)
    function: Callable[..., Any] = getattr(functional if "pool" in name else torch, name)
    return function


@functools.cache
def compiled(op: str, params: tuple[tuple[str, Any], ...]) -> Any:
    function, keywords = eager(op), dict(params)
    torch.compiler.reset()
    return torch.compile(lambda *inputs: function(*inputs, **keywords), dynamic=False)


def run(*inputs: Any, op: str, **params: Any) -> Any:
    return compiled(op, tuple(params.items()))(*inputs)
