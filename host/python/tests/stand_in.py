"""What Ruddle sees of PyTorch for ROCm: tensors in HIP's memory, and a current stream.

It loads HIP itself, and calls it through ctypes.
"""

import ctypes
import os
from ctypes import byref, c_size_t, c_void_p
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROCM, NON_BLOCKING, COPY_DEFAULT = 10, 1, 4
# Ruddle is not told where it is.
_library = ctypes.CDLL(os.environ.pop("RUDDLE_HIP_LIBRARY"))
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def hip(name: str, *arguments: object) -> None:
    status = getattr(_library, name)(*arguments)
    assert status == 0, f"{name}: {status}"


def make(name: str, *arguments: object) -> c_void_p:
    made = c_void_p()
    hip(name, byref(made), *arguments)
    return made


def current_device() -> int:
    return make("hipGetDevice").value or 0


class Stream:
    """A stream, which is the current one within `with`."""

    current = c_void_p()

    def __init__(self) -> None:
        self.handle = make("hipStreamCreateWithFlags", NON_BLOCKING)

    def __enter__(self) -> "Stream":
        Stream.current = self.handle
        return self

    def __exit__(self, *_: object) -> None:
        Stream.current = c_void_p()


class Array:
    """An array of the current device that has only DLPack's protocol."""

    def __init__(self, items: NDArray[Any]) -> None:
        self.like, self.device = np.empty_like(items), current_device()
        self.asked: list[int | None] = []
        self.memory = make("hipMalloc", c_size_t(items.nbytes))
        self.copy(self.memory, c_void_p(items.ctypes.data))

    def copy(self, to: c_void_p, source: c_void_p) -> None:
        hip("hipMemcpyAsync", to, source, c_size_t(self.like.nbytes), COPY_DEFAULT, Stream.current)
        hip("hipStreamSynchronize", Stream.current)

    def tolist(self) -> object:
        self.copy(c_void_p(self.like.ctypes.data), self.memory)
        return self.like.tolist()

    def capsule(self) -> object:
        """NumPy's capsule, with the first three fields of its `DLTensor` made ours."""
        capsule = self.like.__dlpack__()
        tensor = _capsule_pointer(capsule, b"dltensor")
        c_void_p.from_address(tensor).value = self.memory.value
        (ctypes.c_int32 * 2).from_address(tensor + 8)[:] = [ROCM, self.device]
        return capsule

    def __dlpack__(self, stream: int | None = None, **_: object) -> object:
        self.asked.append(stream)
        return self.capsule()

    def __dlpack_device__(self) -> tuple[int, int]:
        return ROCM, self.device


class Tensor(Array):
    def is_conj(self) -> bool:
        return False

    def is_neg(self) -> bool:
        return False


class CuPyArray(Array):
    pass


torch = SimpleNamespace(
    Tensor=Tensor,
    _C=SimpleNamespace(_cuda_getCurrentRawStream=lambda _: Stream.current.value or 0),
    utils=SimpleNamespace(dlpack=SimpleNamespace(to_dlpack=Tensor.capsule)),
)
cupy = SimpleNamespace(
    ndarray=CuPyArray,
    cuda=SimpleNamespace(
        get_current_stream=lambda _: SimpleNamespace(ptr=Stream.current.value or 0)
    ),
)
