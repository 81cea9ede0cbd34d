"""Calls a reference at given shapes, and lists the ATen calls that it makes."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from poolcheck_host.function import param_value
from torch.utils._python_dispatch import TorchDispatchMode

from poolcheck.drafting.problem import (
    Json,
    Problem,
    Unreadable,
    dtype_name,
    is_literal,
    to_literal,
)
from poolcheck.solutions import in_our_convention

# A reference that cannot run on meta tensors gets real ones, up to 1 GiB in float32.
MOST_REAL_ELEMENTS = 1 << 28
COPIES = ("_to_copy", "clone", "_unsafe_view", "repeat")


class Origin(NamedTuple):
    """The input whose values a tensor holds. Holding the tensor keeps its id from being reused."""

    input: int
    shares_memory: bool
    tensor: Any


def tensors_in(value: Any) -> list[Any]:
    items = value if isinstance(value, (list, tuple)) else [value]
    return [item for item in items if isinstance(item, torch.Tensor)]


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, inputs: Sequence[Any]) -> None:
        super().__init__()
        self.origins = {id(x): Origin(index, True, x) for index, x in enumerate(inputs)}
        self.steps: list[Json] = []
        self.written: set[int] = set()

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Skipping it means importing it, which takes seconds.

    def __torch_dispatch__(
        self, op: Any, types: Any, values: Any = (), keywords: Any = None
    ) -> Any:
        result = op(*values, **(keywords or {}))
        name, schema = op.overloadpacket.__name__, op._schema.arguments
        given = dict(zip((each.name for each in schema), values, strict=False)) | (keywords or {})
        if not op.is_view and tensors_in(result):
            self.steps.append(
                {
                    "op": name.removesuffix("_"),
                    "pointwise": torch.Tag.pointwise in op.tags,
                    "operands": list(self.operands(given)),
                    "options": {key: to_literal(x) for key, x in given.items() if is_literal(x)},
                    "results": [each.shape for each in tensors_in(result)],
                }
            )
        written = [each.name for each in schema if each.alias_info and each.alias_info.is_write]
        if "batch_norm" in name and given.get("training"):  # Its schema does not say so.
            written += ["running_mean", "running_var"]
        for tensor in (each for key in written for each in tensors_in(given.get(key))):
            if (origin := self.origins.get(id(tensor))) and origin.shares_memory:
                self.written.add(origin.input)
        # A variance is still a variance once eps is added.
        adds_eps = name == "add" and isinstance(values[1], float) and 0 < values[1] < 1
        origin = self.origins.get(id(values[0])) if values else None
        if origin and (op.is_view or name in COPIES or adds_eps):
            for tensor in tensors_in(result):
                shares = origin.shares_memory and op.is_view
                self.origins[id(tensor)] = Origin(origin.input, shares, tensor)
        return result

    def operands(self, given: Mapping[str, Any]) -> Iterator[Json]:
        for name, value in given.items():
            for position, item in enumerate(value if isinstance(value, (list, tuple)) else [value]):
                if isinstance(item, torch.Tensor):
                    origin = self.origins.get(id(item))
                    source = {"input": origin.input} if origin else {}
                    yield {"name": name, "position": position, "shape": item.shape} | source


def make_input(described: Json, seen: Json, last_offset: int | None, device: str) -> Any:
    """Values that most references accept: small positive floats, and indices of 0."""
    shape, dtype = described["shape"], getattr(torch, described["dtype"])
    if device == "meta":
        return torch.empty(shape, dtype=dtype, device=device)
    if last_offset is not None:
        return torch.linspace(0, last_offset, shape[0], dtype=torch.float64).round().to(dtype)
    if dtype == torch.bool:
        return torch.rand(shape) < 0.5
    if dtype.is_floating_point or dtype.is_complex:
        return torch.full(shape, 0.5).to(dtype)
    return torch.full(shape, 1 if seen.get("range", [0])[0] > 0 else 0, dtype=dtype)


class Tracer:
    def __init__(self, problem: Problem) -> None:
        call = problem.examples[0]["call"]
        names = [each["name"] for each in call["inputs"]]
        self.function = in_our_convention(problem.reference, names, list(call["params"]))
        self.seen = problem.inputs
        self.needs_values: bool | None = None
        torch.backends.mkldnn.enabled = False  # Its fused ops would hide an LSTM's products.

    def trace(self, call: Json, offsets: Mapping[str, int], real: bool) -> Json:
        """The first call that may do without data shows whether the reference can."""
        small = sum(math.prod(each["shape"]) for each in call["inputs"]) <= MOST_REAL_ELEMENTS
        if not real and not self.needs_values:
            trace = self.attempt(call, offsets, "meta")
            if self.needs_values is None:
                self.needs_values = "refusal" in trace
            if not self.needs_values:
                return trace
        if not small:
            return {"refusal": "it needs real tensors, and these are too large; try --max-elements"}
        return self.attempt(call, offsets, "cpu")

    def attempt(self, call: Json, offsets: Mapping[str, int], device: str) -> Json:
        inputs = [
            make_input(each, seen, offsets.get(each["name"]), device)
            for each, seen in zip(call["inputs"], self.seen, strict=True)
        ]
        params = {name: param_value(value) for name, value in call["params"].items()}
        recorder = Recorder(inputs)
        try:
            with warnings.catch_warnings(), torch.no_grad(), torch.device(device), recorder:
                warnings.simplefilter("ignore")
                returned = self.function(*inputs, **params)
        except Exception as error:
            return {"refusal": f"{type(error).__name__}: {error}".splitlines()[0]}
        outputs = returned if isinstance(returned, (list, tuple)) else [returned]
        if returned is None:
            outputs = [inputs[index] for index in sorted(recorder.written)]
        if not outputs or len(tensors_in(outputs)) != len(outputs):
            raise Unreadable("the reference must return a tensor or a tuple of tensors")
        # An output that is a written input takes that input's name.
        names = {id(inputs[index]): call["inputs"][index]["name"] for index in recorder.written}
        return {
            "outputs": [
                {"name": names.get(id(each), ""), "dtype": dtype_name(each), "shape": each.shape}
                for each in outputs
            ],
            "written": sorted(recorder.written),
            "steps": recorder.steps,
        }
