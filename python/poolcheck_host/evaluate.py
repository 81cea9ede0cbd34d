"""Plain calls of an input function or a reference, on CPU tensors."""

import random
import sys
from typing import Any

import torch

from poolcheck_host.faults import Fault, Json
from poolcheck_host.function import Function, as_list
from poolcheck_host.tensors import SharedMemory, describe, dtype_name, tensor_at
from poolcheck_host.trace import traced, untraced

ALIGNMENT = 256
CPU = torch.device("cpu")


def seed_generators(seed: int) -> None:
    random.seed(seed)
    torch.default_generator.manual_seed(seed)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(seed % 2**32)


def receive(arguments: Json, memory: SharedMemory) -> list[Any]:
    """Copies, since what is returned goes where the inputs lie."""
    memory.map()
    inputs: list[Any] = []
    for offset, described in zip(arguments["sources"], arguments["call"]["inputs"], strict=True):
        if offset is not None:
            shared: Any = tensor_at(memory.address + offset, described, CPU)
            inputs.append(shared.clone())
        elif described.get("present", True):
            dtype = getattr(torch, described["dtype"])
            inputs.append(torch.empty(described["shape"], dtype=dtype, device="meta"))
        else:
            inputs.append(None)
    return inputs


def send(values: list[Any], memory: SharedMemory) -> Json:
    tensors: list[Json] = []
    offsets, size = [], 0
    for value in values:
        offsets.append(size)
        if value is None:
            tensors.append({"name": "", "dtype": "bool", "shape": [], "present": False})
        elif isinstance(value, torch.Tensor):
            tensors.append({"name": "", "dtype": dtype_name(value), "shape": value.shape})
            size += (value.nbytes // ALIGNMENT + 1) * ALIGNMENT
        else:
            raise Fault("reference-error", f"it returned {describe(value)} in place of a tensor")
    memory.map(size + ALIGNMENT)
    for value, described, offset in zip(values, tensors, offsets, strict=True):
        if (shared := tensor_at(memory.address + offset, described, CPU)) is not None:
            shared.copy_(value.detach())
    return {"tensors": tensors, "offsets": offsets, "bytes": size + ALIGNMENT}


def evaluate(function: Function, request: Json, memory: SharedMemory) -> Json:
    inputs = receive(request["arguments"], memory)
    seed_generators(request["seed"])
    return send(as_list(function(request["arguments"]["call"], inputs)), memory)


def trace(function: Function, request: Json, memory: SharedMemory) -> Json:
    def reference(tensors: list[Any]) -> list[Any]:
        return as_list(function(request["arguments"]["call"], tensors))

    inputs = receive(request["arguments"], memory)
    found = traced(reference, inputs)
    if not found and not any(each is not None and each.is_meta for each in inputs):
        found = untraced(reference, inputs)
    graph, constants = found or (None, [])
    return {"graph": graph, "constants": send(constants, memory)}
