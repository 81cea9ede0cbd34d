"""One case's kernel, as the callbacks of a harness::Kernel."""

import ctypes
import threading
from collections.abc import Callable
from typing import Any

import torch

from poolcheck_host.autotune import CHOOSER
from poolcheck_host.faults import Fault, Json, fault_of
from poolcheck_host.fences import call_fenced
from poolcheck_host.function import Function, as_list
from poolcheck_host.tensors import DLTensor, describe, lies_in, spoil, tensor_at

PC_OK, PC_UNSUPPORTED, PC_FAILED = range(3)
M_PERTURB = -6
# A pool's thread never ends, but is new only once.
SECONDS_FOR_A_THREAD = 1.0

libc = ctypes.CDLL(None)


class PcCall(ctypes.Structure):
    """The start of a pc_call. All but the data pointers is also in the request."""

    _fields_ = (
        ("abi_version", ctypes.c_uint32),
        ("op", ctypes.c_char_p),
        ("inputs", ctypes.POINTER(DLTensor)),
        ("input_count", ctypes.c_int32),
        ("outputs", ctypes.POINTER(DLTensor)),
    )


KernelPointer = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(PcCall))
PoisonPointer = ctypes.CFUNCTYPE(None, ctypes.POINTER(PcCall), ctypes.c_ubyte)


class Callbacks(ctypes.Structure):
    """See src/harness/python/entry.cpp."""

    _fields_ = (
        ("call", KernelPointer),
        ("collect", KernelPointer),
        ("poison", PoisonPointer),
        ("prepare", KernelPointer),
        ("audit", KernelPointer),
    )


def is_same_view(tensor: Any, other: Any) -> bool:
    return bool(tensor.data_ptr() == other.data_ptr() and tensor.stride() == other.stride())


def has_same_bits(tensor: Any, other: Any) -> bool:
    left, right = (
        each.detach().flatten().contiguous().view(torch.uint8) for each in (tensor, other)
    )
    return bool(torch.equal(left, right))


class Trial:
    def __init__(
        self, function: Function, request: Json, options: Json, device: torch.device
    ) -> None:
        self.function, self.options, self.device = function, options, device
        self.call, self.described_outputs = request["call"], request["outputs"]
        count = len(self.call["inputs"])
        self.written = [buffer["written"] for buffer in request["buffers"][:count]]
        self.in_place = [buffer["alias_of"] is not None for buffer in request["buffers"][count:]]
        self.fills_outputs = function.asks_for("outputs", self.call)
        self.measured = False
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []
        self.returned: Any = None
        self.collected: list[torch.Tensor] = []
        self.alias = ""
        self.detached: list[int] = []
        self.fault: Json | None = None
        self.callbacks = Callbacks(
            KernelPointer(lambda call: self.guard(self.run)),
            KernelPointer(lambda call: self.guard(self.collect)),
            PoisonPointer(lambda call, byte: self.guard(self.poison, byte)),
            KernelPointer(lambda call: self.guard(self.prepare, call.contents)),
            KernelPointer(lambda call: self.guard(self.audit)),
        )
        function.begin_case()
        CHOOSER.choose(options["configuration"])

    def close(self) -> None:
        """The callbacks refer to this object, which would hold its tensors until a collection."""
        self.callbacks = Callbacks()
        libc.mallopt(M_PERTURB, 0)

    def observed(self) -> Json:
        return {"alias": self.alias, "configurations": CHOOSER.most, "detached": self.detached}

    def guard(self, step: Callable[..., None], *arguments: Any) -> int:
        """No exception may cross the harness: its details wait here for the reply."""
        try:
            step(*arguments)
        except BaseException as error:
            self.fault = fault_of(error)
            return PC_UNSUPPORTED if self.fault["code"] == "unsupported" else PC_FAILED
        return PC_OK

    def wrap(self, placed: Any, described: list[Json]) -> list[Any]:
        return [tensor_at(placed[i].data, each, self.device) for i, each in enumerate(described)]

    def prepare(self, call: PcCall) -> None:
        self.inputs = self.wrap(call.inputs, self.call["inputs"])
        self.outputs = self.wrap(call.outputs, self.described_outputs)
        if self.options["seed"] is not None:
            torch.manual_seed(self.options["seed"])

    def call_function(self) -> Any:
        returned = self.function(self.call, self.inputs, outputs=list(self.outputs))
        if returned is NotImplemented:
            raise NotImplementedError("the kernel returned NotImplemented")
        return self.as_the_spec_gives(returned) if self.function.eager else returned

    def as_the_spec_gives(self, returned: Any) -> list[Any]:
        """A reference may give further outputs, plain numbers, or wider dtypes."""
        values = as_list(returned)
        wanted = self.outputs
        if len(values) < len(wanted):
            wanted = [output for output in wanted if output is not None]
        return [
            None if value is None or output is None else torch.as_tensor(value).to(output.dtype)
            for value, output in zip(values, wanted, strict=False)
        ]

    def run(self) -> None:
        threads = set(threading.enumerate())
        self.returned = self.call_function()
        if self.measured:  # What a thread of the call launches late is the call's work too.
            for thread in set(threading.enumerate()) - threads:
                thread.join(SECONDS_FOR_A_THREAD)

    def match(self, returned: list[Any]) -> dict[int, Any]:
        """The value for each output. Absent outputs, and those in place, may be left out."""
        present = [i for i, output in enumerate(self.outputs) if output is not None]
        fresh = [i for i in present if not self.in_place[i]]
        if len(returned) == len(self.outputs):
            places = [i for i in present if i in fresh or returned[i] is not None]
            values = [returned[i] for i in places]
        else:
            values = [value for value in returned if value is not None]
            places = fresh if len(values) == len(fresh) else present
        found = ", ".join(map(describe, values))
        wanted = ", ".join(describe(self.outputs[i]) for i in places)
        if present and found != wanted:
            reason = f"the kernel returned {found or 'nothing'}; the spec gives {wanted}"
            raise Fault("malformed-output", reason)
        return dict(zip(places, values, strict=False))

    def collect(self) -> None:
        returned, self.returned = as_list(self.returned), None
        if self.fills_outputs:
            return
        for place, tensor in self.match(returned).items():
            output, name = self.outputs[place], self.described_outputs[place]["name"]
            if self.in_place[place] and not self.function.eager:
                if not is_same_view(tensor, output) and not has_same_bits(tensor, output):
                    reason = "the kernel returned values that it did not write to that input"
                    raise Fault("malformed-output", f"`{name}` is an output in place, but {reason}")
            elif not (self.in_place[place] and is_same_view(tensor, output)):
                output.copy_(tensor.detach())
                self.collected.append(tensor)
                self.note_alias(name, tensor)

    def note_alias(self, name: str, tensor: torch.Tensor) -> None:
        for source, given, written in zip(
            self.call["inputs"], self.inputs, self.written, strict=True
        ):
            if given is not None and not written and lies_in(tensor, given):
                self.alias = f"`{name}` is a view of the input `{source['name']}`"

    def poison(self, byte: int) -> None:
        """Spoils the memory that the kernel's own outputs are likely to get."""
        if self.device.type == "cpu":
            # glibc fills each new block with the inverse of this value's low byte.
            libc.mallopt(M_PERTURB, 0x100 | byte ^ 0xFF)
        if self.fills_outputs:
            return
        # The kernel may keep a buffer and return it again. One that is a view of an input is
        # written afresh by the harness after this.
        with torch.inference_mode():
            while self.collected:
                spoil(self.collected.pop(), byte)
        if self.device.type == "cuda":
            # The caching allocator hands out next the blocks that fitted these sizes just now.
            blocks = [
                torch.empty(each["shape"], dtype=getattr(torch, each["dtype"]), device=self.device)
                for each in self.described_outputs * 2
                if each.get("present", True)
            ]
            for block in blocks:
                spoil(block, byte)

    def audit(self) -> None:
        call_fenced(self.call_function, self.device)
