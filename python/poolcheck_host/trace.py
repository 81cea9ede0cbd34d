"""Records the ATen calls that a reference makes, for src/ref/replay.cpp to make again.

The worker can then run the reference on its own device, and round each of its steps.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

Graph = dict[str, Any]
Reference = Callable[[list[Any]], list[Any]]

CASTS = ("aten::to", "aten::_to_copy")
MEMORY_FORMATS = (
    torch.contiguous_format,
    torch.preserve_format,
    torch.channels_last,
    torch.channels_last_3d,
)
# A few numbers taken from floats are scales or limits. More are a loop over the elements.
MOST_FLOATS_READ = 8


class Untraceable(Exception):
    """The reference works on values in a way that leaves no ATen call."""


def widened(value: Any) -> Any:
    if isinstance(value, torch.Tensor) and value.is_floating_point():
        return value.double()
    return value


def tensors_in(values: Any) -> list[torch.Tensor]:
    return [each for each in tree_leaves(values) if isinstance(each, torch.Tensor)]


def as_meta(value: Any) -> Any:
    if isinstance(value, torch.Tensor) and not value.is_meta:
        return torch.empty_strided(value.shape, value.stride(), dtype=value.dtype, device="meta")
    return torch.device("meta") if isinstance(value, torch.device) else value


class Escapes(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Ends a trace where floats leave PyTorch."""

    EXITS = (torch.Tensor.numpy, torch.Tensor.__array__, torch.Tensor.tolist, torch.Tensor.data_ptr)

    def __torch_function__(
        self, function: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        if function in self.EXITS and arguments[0].is_floating_point():
            raise Untraceable
        return function(*arguments, **(keywords or {}))


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    """Tensors are numbered: the inputs first, then each node's results from its `first`."""

    def __init__(self, inputs: list[Any]) -> None:
        super().__init__()
        self.nodes: list[Graph] = []
        self.constants: list[torch.Tensor] = []
        self.count = self.most_elements = self.floats_read = 0
        self.token = object()
        self.number(inputs)

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Else the first call imports Dynamo, which takes seconds.

    def number(self, results: list[Any]) -> None:
        for result in results:
            if isinstance(result, torch.Tensor):
                result.poolcheck_number = (self.token, self.count)
                self.most_elements = max(self.most_elements, result.numel())
            self.count += 1

    def add(self, node: Graph, results: list[Any]) -> None:
        self.nodes.append(node | {"first": self.count})
        self.number(results)

    def add_constant(self, tensor: torch.Tensor, computed: bool = False) -> None:
        if tensor.is_meta:
            raise Untraceable
        self.constants.append(tensor.detach().cpu().clone())
        self.add({"constant": len(self.constants) - 1, "computed": computed}, [tensor])

    def encoded(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            if getattr(value, "poolcheck_number", (None,))[0] is not self.token:
                self.add_constant(value)
            return {"tensor": value.poolcheck_number[1]}
        if isinstance(value, (list, tuple)):
            return [self.encoded(item) for item in value]
        if isinstance(value, torch.dtype):
            return {"dtype": str(value).removeprefix("torch.")}
        if isinstance(value, torch.device):
            return {"device": True}
        if isinstance(value, torch.memory_format):
            return MEMORY_FORMATS.index(value)
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if isinstance(value, complex):
            return {"complex": [value.real, value.imag]}
        return value if isinstance(value, (bool, int, float, str)) else None

    def __torch_dispatch__(
        self, function: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        schema, keywords = function._schema, keywords or {}
        if not schema.name.startswith("aten::"):
            raise Untraceable
        named = dict(zip((each.name for each in schema.arguments), arguments, strict=False))
        named |= keywords
        node = {
            "op": schema.name,
            "overload": schema.overload_name,
            "arguments": {name: self.encoded(value) for name, value in named.items()},
        }
        operands = tensors_in(named)
        if any(each.is_meta for each in operands):
            if schema.is_mutable and not operands[0].is_meta:
                raise Untraceable
            arguments, keywords = tree_map(as_meta, (arguments, keywords))
        returned = function(*tree_map(widened, arguments), **tree_map(widened, keywords))

        if not tensors_in(returned) and not schema.is_mutable:
            self.floats_read += isinstance(returned, float)
            if self.floats_read > MOST_FLOATS_READ:
                raise Untraceable
            return returned
        if schema.name in CASTS and returned.dtype != widened(returned).dtype:
            node["cast"] = self.encoded(returned.dtype)["dtype"]
        returned = tree_map(widened, returned)
        self.add(node, tree_leaves(returned))
        return returned

    def graph(self, returned: list[Any]) -> tuple[Graph, list[torch.Tensor]]:
        outputs = self.encoded(returned)
        graph = {"nodes": self.nodes, "outputs": outputs, "most_elements": self.most_elements}
        return graph, self.constants


def copies(inputs: list[Any]) -> list[Any]:
    return [each if each is None else each.clone() for each in inputs]


def as_tensors(returned: list[Any]) -> list[Any]:
    return [each if each is None else torch.as_tensor(each) for each in returned]


def traced(reference: Reference, inputs: list[Any]) -> tuple[Graph, list[torch.Tensor]] | None:
    """The graph and its constants, or None. Inputs may be meta tensors.

    Inference mode keeps attention and losses whole. A reference that uses autograd needs the other.
    """
    for inference in (True, False):
        with suppress(Exception), torch.inference_mode(inference):
            own = copies(inputs)
            recorder = Recorder(own)
            with Escapes(), recorder:
                returned = reference(own)
            if all(each is None or isinstance(each, torch.Tensor) for each in returned):
                return recorder.graph(returned)
    return None


def untraced(reference: Reference, inputs: list[Any]) -> tuple[Graph, list[torch.Tensor]]:
    """A graph that only holds the results of a plain call. It raises what the reference raises."""
    own = copies(inputs)
    returned = copies(as_tensors(reference(own)))
    recorder = Recorder(inputs)
    for before, after in zip(inputs, own, strict=True):
        if before is not None and not torch.allclose(before, after, 0, 0, equal_nan=True):
            recorder.add_constant(after, computed=True)
            arguments = {"self": recorder.encoded(before), "src": recorder.encoded(after)}
            recorder.add({"op": "aten::copy_", "overload": "", "arguments": arguments}, [None])
    for tensor in tensors_in(returned):
        recorder.add_constant(tensor, computed=True)
    return recorder.graph(returned)
