"""Calls with NumPy's arrays, which run on the emulator."""

import enum
import multiprocessing
import pydoc
import struct
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import ruddle


class Mode(enum.Enum):
    High = "any value"


def test_a_kernel_writes_the_callers_array(kernels: ruddle.Kernels) -> None:
    x, y = np.arange(1000, dtype=np.float32), np.zeros(1002, np.float32)
    x.flags.writeable = False
    kernels.square(x, y[1:-1], over=len(x))
    assert y.tolist() == [0, *(x * x), 0]
    kernels.square(x.reshape(10, 1, 100), y[2:], grid=(2, 1), block=64)
    assert y[2:].tolist() == (x * x).tolist()
    kernels.square(x[:0], y[:0], over=0)


def test_each_instance_has_its_name_and_inputs_may_overlap(kernels: ruddle.Kernels) -> None:
    for name, dtype in [("add_i32", np.int32), ("add_f64", np.float64)]:
        items, out = np.arange(4).astype(dtype), np.zeros(3, dtype)
        kernels[name](items[:3], items[1:], out, over=3)
        assert out.tolist() == [1, 3, 5]


def test_matrices_take_their_shapes(kernels: ruddle.Kernels) -> None:
    x, y = np.arange(3 * 37, dtype=np.uint16).reshape(3, 37), np.zeros((37, 3), np.uint16)
    kernels.transpose(x, y, over=y.shape)
    assert np.array_equal(y, x.T)


@pytest.mark.parametrize("mode", ["High", 300, Mode.High])
@pytest.mark.parametrize("sample", [(7, [0.5, -2]), [7, 0.5, -2], struct.pack("Iff", 7, 0.5, -2)])
def test_values_arrive(kernels: ruddle.Kernels, mode: object, sample: object) -> None:
    out = np.zeros(8)
    kernels.echo(np.int64(-128), 2**64 - 1, 1.5, True, mode, sample, out, over=1)
    assert out.tolist() == [-128, 2.0**64, 1.5, 1, 300, 7, 0.5, -2]


def test_items_that_numpy_lacks_are_given_as_bits(kernels: ruddle.Kernels) -> None:
    samples = np.array([(1, (2, 4))], dtype=[("count", "u4"), ("weights", "f4", 2)])
    one, half, out = np.array([0x3F80], "u2"), np.array([0x30], "u1"), np.zeros(1, "f4")
    kernels.widen(one, half, samples.view("u1"), out, over=1)
    assert out.tolist() == [5.5]


def test_atomic_views_may_be_one_array(kernels: ruddle.Kernels) -> None:
    keys, counts = np.arange(999, dtype="u4") % 3, np.zeros(3, "u4")
    kernels.count(keys, counts, counts, over=len(keys))
    assert counts.tolist() == [666] * 3


def test_tickets_start_at_zero_each_time(kernels: ruddle.Kernels) -> None:
    tickets, marks = np.ones(1, "i8"), np.zeros(3, "u4")
    for _ in range(2):
        kernels.draw(tickets, marks, grid=3)
    assert marks.tolist() == [128] * 3


def test_a_cooperative_kernel_gets_its_grid(kernels: ruddle.Kernels) -> None:
    ranks, out = np.zeros((2, 192), "u4")
    kernels.reverse(ranks, out, grid=3)
    assert out.tolist() == list(reversed(range(192)))


def test_a_panic_names_its_file_and_line(kernels: ruddle.Kernels, crate: Path) -> None:
    x, y = np.ones(2, "f4"), np.zeros(3, "f4")
    with pytest.raises(ruddle.KernelPanic, match="index out of bounds") as raised:
        kernels.square(x, y, over=3)
    source = crate / "src/lib.rs"
    assert raised.value.kernel == "square"
    assert str(source).endswith(raised.value.file)
    assert "input[i] * input[i]" in source.read_text().splitlines()[raised.value.line - 1]
    kernels.square(x, y[:2], over=2)
    assert y[:2].tolist() == [1, 1]


def test_checking_finds_a_race(kernels: ruddle.Kernels, crate: Path) -> None:
    out = np.zeros(1, "u4")
    kernels.race(out, grid=2, block=64)
    checked = ruddle.build(crate, arch=["gfx942"], emulator="gfx942", check=True)
    with pytest.raises(ruddle.KernelFault, match="data race"):
        checked.race(out, grid=2, block=64)


def test_another_thread_runs_during_a_wait(crate: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    # If the wait held the GIL, the kernel would never end.
    monkeypatch.setenv("RUDDLE_TIME_LIMIT", "30")
    kernels, flags = ruddle.build(crate, arch="gfx942", emulator="gfx942"), np.zeros(2, "u4")

    def answer() -> None:
        while flags[0] == 0:
            time.sleep(0.001)
        flags[1] = 1

    threading.Thread(target=answer, daemon=True).start()
    kernels.handshake(flags, over=1)
    assert flags.tolist() == [1, 1]


def test_a_forked_child_can_call(kernels: ruddle.Kernels) -> None:
    def call() -> None:
        x = np.array([3, 0], "f4")
        kernels.square(x[:1], x[1:], over=1)
        assert x[1] == 9

    call()
    child = multiprocessing.get_context("fork").Process(target=call, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_help_has_the_rust_docs(kernels: ruddle.Kernels) -> None:
    page = pydoc.plain(pydoc.render_doc(kernels.square))
    assert "square(input, output, /, *, over=None, grid=None, block=None, shared=0)" in page
    assert '\n        "indented", with a \\ and a ²\n' in page
    assert "fn square(input: &[f32], output: Disjoint<f32>)" in page
    assert "Adds two arrays,\n item by item." in str(kernels.add_f64.__doc__)
    assert "echo(over_, lambda_, " in pydoc.plain(pydoc.render_doc(kernels.echo))
    assert {"square", "add_i32"} <= set(dir(kernels))
