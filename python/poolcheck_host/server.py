"""Answers the requests of src/protocol/python.hpp, and hands those of harness.hpp to the harness.

Addresses in a request are offsets into memory that is shared with the worker.
"""

import ctypes
import json
import os
import socket
from collections.abc import Callable

import torch

from poolcheck_host.backward import BackwardTrial
from poolcheck_host.evaluate import evaluate, trace
from poolcheck_host.faults import Fault, Json, fault_of, reference_fault_of
from poolcheck_host.function import Function
from poolcheck_host.provenance import Provenance
from poolcheck_host.tensors import SharedMemory
from poolcheck_host.trial import Trial

# PyTorch keeps freed GPU memory, which the worker's reference may need.
KEPT_GPU_BYTES = 2 << 30


class Server:
    def __init__(self, library: str, memory_file: int) -> None:
        self.library = library
        self.memory = SharedMemory(memory_file)
        self.device = torch.device("cpu")
        self.default_threads = 0
        self.provenance = Provenance()
        self.line = b""  # The request as it came, for the harness.
        self.trial: Trial | None = None
        self.harness: Callable[..., bytes]
        self.function: Function
        self.options: Json

    def serve(self, channel: socket.socket) -> None:
        def send(reply: Json) -> None:
            channel.sendall(json.dumps(reply).encode() + b"\n")

        send({"process": os.getpid()})
        for line in channel.makefile("rb"):
            self.line = line
            send(self.answer(json.loads(line)))

    def answer(self, request: Json) -> Json:
        try:
            handler: Callable[[Json], Json] = getattr(self, "do_" + request["do"], self.forward)
            return handler(request)
        except BaseException as error:
            is_kernel = request["do"] not in ("evaluate", "trace")
            return fault_of(error) if is_kernel else reference_fault_of(error)

    def forward(self, request: Json) -> Json:
        callbacks = ctypes.byref(self.trial.callbacks) if self.trial else None
        base = ctypes.c_void_p(self.memory.address)
        reply: Json = json.loads(self.harness(self.line, base, callbacks))
        refused = reply.get("code") in ("kernel-error", "unsupported")
        if refused and self.trial and self.trial.fault:
            # The harness knows when it is too late to be `unsupported`.
            same = self.trial.fault["code"] == "unsupported"
            return self.trial.fault | ({"code": reply["code"]} if same else {})
        return reply

    def do_open(self, request: Json) -> Json:
        gpu = request["gpu"]
        if gpu is not None and not torch.backends.cuda.is_built():
            raise Fault("unavailable", "its PyTorch has no CUDA, so it needs --device cpu")
        # PyTorch came first, so the harness shares its CUPTI if the major version is the same. That
        # may lack functions which only counters need, so they are looked up when they are called.
        harness = ctypes.CDLL(self.library, handle=open_lazily(self.library))
        harness.poolcheck_harness_answer.restype = ctypes.c_char_p
        self.harness = harness.poolcheck_harness_answer
        reply = self.forward(request)
        if gpu is not None and "code" not in reply:
            self.device = torch.device("cuda", gpu)
            torch.cuda.set_device(gpu)
        return reply

    def do_import(self, request: Json) -> Json:
        if request["unset"] is not None:
            for name in request["unset"]:
                os.environ.pop(name, None)
            torch.set_float32_matmul_precision("highest")
        self.function = Function(request, self.device)
        return {}

    def do_set_threads(self, request: Json) -> Json:
        self.default_threads = self.default_threads or torch.get_num_threads()
        torch.set_num_threads(min(request["count"] or self.default_threads, self.default_threads))
        return {}

    def do_configure(self, request: Json) -> Json:
        self.options = request
        return {}

    def do_check(self, request: Json) -> Json:
        self.close_trial()
        self.memory.map()
        kind = BackwardTrial if self.options["backward"] else Trial
        self.trial = kind(self.function, request, self.options, self.device)
        return self.forward(request)

    def do_time(self, request: Json) -> Json:
        assert self.trial
        self.trial.measured = True
        return self.forward(request)

    def do_observe(self, request: Json) -> Json:
        assert self.trial
        return self.trial.observed()

    def close_trial(self) -> None:
        if self.trial:
            self.trial.close()
        self.trial = None

    def do_finish(self, request: Json) -> Json:
        self.close_trial()
        reply = self.forward(request)
        self.memory.unmap()
        if self.device.type == "cuda" and torch.cuda.memory_reserved() > KEPT_GPU_BYTES:
            torch.cuda.empty_cache()
        return reply

    def do_evaluate(self, request: Json) -> Json:
        return evaluate(self.function, request, self.memory)

    def do_trace(self, request: Json) -> Json:
        return trace(self.function, request, self.memory)

    def do_list_loaded(self, request: Json) -> Json:
        return self.provenance.listing() | {"definition": self.function.definition}


def open_lazily(library: str) -> int:
    """ctypes itself would add RTLD_NOW."""
    libc = ctypes.CDLL(None)
    libc.dlopen.restype, libc.dlerror.restype = ctypes.c_void_p, ctypes.c_char_p
    handle: int | None = libc.dlopen(os.fsencode(library), os.RTLD_LAZY)
    if not handle:
        raise Fault("unavailable", os.fsdecode(libc.dlerror()))
    return handle
