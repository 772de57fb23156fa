"""Calls with a framework's arrays on AMD's HIP runtime, which has two emulated gfx942."""

import ctypes
import os
import sys

import numpy as np
import pytest

import ruddle

if "RUDDLE_HSA_DEVICES" not in os.environ:
    pytest.skip("it needs `cargo xtask run-hip`, and RUDDLE_HSA_DEVICES", allow_module_level=True)

import stand_in
from stand_in import Array, CuPyArray, Stream, Tensor, hip, make

GLOBAL_CAPTURE = 0
sys.modules.update(torch=stand_in.torch, cupy=stand_in.cupy)  # type: ignore[call-overload]


@pytest.mark.parametrize("kind", [Tensor, CuPyArray])
def test_a_kernel_joins_the_frameworks_capture(kernels: ruddle.Kernels, kind: type[Array]) -> None:
    # The first of these also loads the code within the capture.
    keys, counts, graph = kind(np.zeros(3, "u4")), kind(np.zeros(1, "u4")), ctypes.c_void_p()
    with Stream() as stream:
        hip("hipStreamBeginCapture", stream.handle, GLOBAL_CAPTURE)
        kernels.count(keys, counts, counts, over=3)
        hip("hipStreamEndCapture", stream.handle, ctypes.byref(graph))
        assert counts.tolist() == [0]
    hip("hipStreamDestroy", stream.handle)
    executable = make("hipGraphInstantiateWithFlags", graph, ctypes.c_uint64(0))
    with Stream() as other:
        for replays in [1, 2]:
            hip("hipGraphLaunch", executable, other.handle)
            assert counts.tolist() == [6 * replays]
        keys.copy(keys.memory, Tensor(np.ones(3, "u4")).memory)
        hip("hipGraphLaunch", executable, other.handle)
    with pytest.raises(ruddle.KernelPanic, match="index out of bounds"):
        ruddle.synchronize()
    ruddle.synchronize()


def test_the_next_call_raises_a_panic(kernels: ruddle.Kernels) -> None:
    x, y = Tensor(np.full(2, 3, "f4")), Tensor(np.zeros(3, "f4"))
    kernels.square(x, y, over=3)
    hip("hipDeviceSynchronize")
    with pytest.raises(ruddle.KernelPanic, match=r"src/lib\.rs"):
        kernels.square(y, x, over=2)
    assert x.tolist() == [3, 3]


def test_a_capture_outlasts_an_earlier_panic_and_a_refusal(kernels: ruddle.Kernels) -> None:
    x, y, graph = Tensor(np.full(2, 3, "f4")), Tensor(np.zeros(3, "f4")), ctypes.c_void_p()
    ranks, out = Tensor(np.zeros(64, "u4")), Tensor(np.zeros(64, "u4"))
    kernels.square(x, y, over=3)
    hip("hipDeviceSynchronize")
    with Stream() as stream:
        hip("hipStreamBeginCapture", stream.handle, GLOBAL_CAPTURE)
        kernels.square(y, x, over=2)
        with pytest.raises(ruddle.Error, match="cooperative launch cannot be captured"):
            kernels.reverse(ranks, out, grid=1)
        hip("hipStreamEndCapture", stream.handle, ctypes.byref(graph))
    with pytest.raises(ruddle.KernelPanic):
        kernels.square(y, x, over=2)


def test_another_frameworks_array_is_made_ready_and_waited_for(kernels: ruddle.Kernels) -> None:
    x, y = Tensor(np.full(2, 3, "f4")), Array(np.zeros(3, "f4"))
    # Only a call that waits can raise its own kernel's panic.
    with Stream() as stream, pytest.raises(ruddle.KernelPanic):
        kernels.square(x, y, over=3)
    assert y.asked == [stream.handle.value]


def test_arrays_choose_the_device(kernels: ruddle.Kernels) -> None:
    first = Tensor(np.zeros(1, "f4"))
    hip("hipSetDevice", 1)
    x, y, stream = Tensor(np.full(1, 3, "f4")), Tensor(np.zeros(1, "f4")), Stream()
    hip("hipSetDevice", 0)
    with stream:
        kernels.square(x, y, over=1)
        assert stand_in.current_device() == 0
        assert y.tolist() == [9]
        with pytest.raises(ValueError, match=r"`output: .* is on hip:0, but `input: .* on hip:1"):
            kernels.square(x, first, over=1)


def test_a_product_runs_there_too() -> None:
    a, out = Tensor(np.ones((2, 2), "f2")), Tensor(np.zeros((2, 2), "f2"))
    assert ruddle.matmul(a, a, out).tolist() == [[2, 2], [2, 2]]
