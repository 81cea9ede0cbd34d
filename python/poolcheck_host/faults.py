"""Exceptions, as the replies that the worker reads."""

import traceback
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# What PyTorch or a function's own checks raise for a call that they do not take. Any other
# exception of a reference is a mistake in its code.
REFUSALS = (RuntimeError, ValueError, IndexError, AssertionError, ArithmeticError)


class Fault(Exception):
    def __init__(self, code: str, reason: str) -> None:
        # A path in the reason may hold bytes that JSON cannot.
        self.reply: Json = {"code": code, "reason": reason.encode(errors="replace").decode()}


def fault_of(error: BaseException) -> Json:
    """The reply for an exception, with the part of its traceback that is the user's."""
    if isinstance(error, Fault):
        return error.reply
    if isinstance(error, NotImplementedError):
        return {"code": "unsupported", "reason": str(error) or "NotImplementedError"}
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return {"code": "out-of-memory", "reason": str(error) or "Python ran out of memory"}
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((str(Path(__file__).parent), "<frozen importlib"))
    ]
    lines = traceback.format_exception_only(type(error), error) + traceback.format_list(frames)
    code = "cuda-fault" if type(error).__name__ == "AcceleratorError" else "kernel-error"
    return Fault(code, "".join(lines).strip()).reply


def reference_fault_of(error: BaseException) -> Json:
    """As fault_of, for a reference or an input function."""
    reply = fault_of(error)
    if "DefaultCPUAllocator" in reply["reason"]:  # It has no exception of its own.
        return reply | {"code": "out-of-memory"}
    if reply["code"] not in ("kernel-error", "unsupported"):
        return reply
    refused = isinstance(error, REFUSALS) and not isinstance(error, RecursionError)
    return reply | {"code": "reference-disagrees" if refused else "reference-error"}
