"""PyTorch's tensors over memory that the harness owns."""

import ctypes
import mmap
import os
from typing import Any

import torch

from poolcheck_host.faults import Json

DL_DEVICE_TYPES = {"cpu": 1, "cuda": 2}
DL_UINT = 1
CAPSULE_NAME = b"dltensor"


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class DLManagedTensor(ctypes.Structure):
    _fields_ = (("tensor", DLTensor), ("context", ctypes.c_void_p), ("deleter", ctypes.c_void_p))


# One for all tensors: PyTorch looks at its null deleter whenever it frees one of them.
LENT = DLManagedTensor()
new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))


class SharedMemory:
    """The file through which tensors come from the worker and go back. Either side resizes it."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.mapping: mmap.mmap | None = None
        self.address = 0

    def map(self, size: int = 0) -> None:
        if size:
            os.ftruncate(self.descriptor, size)
        self.mapping = mmap.mmap(self.descriptor, 0)
        self.address = ctypes.addressof(ctypes.c_byte.from_buffer(self.mapping))

    def unmap(self) -> None:
        self.mapping, self.address = None, 0


def storage_at(address: int, size: int, device: torch.device) -> torch.UntypedStorage:
    shape, strides = (ctypes.pointer(ctypes.c_int64(number)) for number in (size, 1))
    place = (DL_DEVICE_TYPES[device.type], device.index or 0)
    LENT.tensor = DLTensor(address, *place, 1, DL_UINT, 8, 1, shape, strides)
    capsule = new_capsule(ctypes.addressof(LENT), CAPSULE_NAME, None)
    return torch.from_dlpack(capsule).untyped_storage()


def tensor_at(address: int, described: Json, device: torch.device) -> torch.Tensor | None:
    """None for an absent input. It launches nothing, so it may run within a measured call."""
    if not described.get("present", True):
        return None
    dtype, shape = getattr(torch, described["dtype"]), described["shape"]
    strides = described.get("strides") or torch.empty(shape, device="meta").stride()
    offset = described.get("storage_offset", 0)
    last = sum(max(size - 1, 0) * stride for size, stride in zip(shape, strides, strict=True))
    start, size = address - offset * dtype.itemsize, (offset + last + 1) * dtype.itemsize
    empty = torch.empty(0, dtype=dtype, device=device)
    return empty.set_(storage_at(start, size, device), offset, shape, strides)


def dtype_name(tensor: torch.Tensor) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def describe(value: Any) -> str:
    """Two values get the same words only if both are plain tensors, whose elements exist now."""
    if type(value) not in (torch.Tensor, torch.nn.Parameter):
        return "None" if value is None else f"a {type(value).__name__}"
    layout = "" if value.layout == torch.strided else f" {value.layout}"
    lazy = ", yet to be negated" if value.is_neg() else ""
    return f"{dtype_name(value)} {list(value.shape)}{layout} on {value.device}{lazy}"


def lies_in(tensor: torch.Tensor, other: torch.Tensor) -> bool:
    storage = other.untyped_storage()
    return bool(tensor.numel() and 0 <= tensor.data_ptr() - storage.data_ptr() < storage.nbytes())


def spoil(tensor: torch.Tensor, byte: int) -> None:
    """Sets every byte of the tensor's elements, and no other byte of its storage."""
    size = tensor.element_size()
    torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(
        tensor.untyped_storage(),
        tensor.storage_offset() * size,
        (*tensor.shape, size),
        (*(stride * size for stride in tensor.stride()), 1),
    ).fill_(byte)
