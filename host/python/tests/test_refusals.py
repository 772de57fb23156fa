"""Each wrong call raises before anything runs, and names the parameter."""

from collections import namedtuple
from typing import Any

import numpy as np
import pytest

import ruddle

X, WORDS, OUT = np.ones(8, "f4"), np.zeros(8, "u4"), np.zeros(8)
HALVES, BYTES = np.zeros((2, 4), "u2"), np.zeros(36, "u1")
READ_ONLY = np.frombuffer(bytes(32), "f4")
VALUES = [0, 0, 0.0, False, 1, (0, 0, 0)]
Swapped = namedtuple("Swapped", ["weights", "count"])
LOOP: list[object] = []
LOOP += [LOOP, LOOP]


class Elsewhere:
    """Claims to be on a device."""

    def __init__(self, kind: int) -> None:
        self.kind = kind

    def __dlpack__(self, **_: object) -> object:
        raise AssertionError("it should be refused first")

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.kind, 0


def echo(index: int, value: object) -> list[object]:
    return [*VALUES[:index], value, *VALUES[index + 1 :], OUT]


@pytest.mark.parametrize(
    ("name", "arguments", "kind", "text"),
    [
        ("square", [X], TypeError, r"takes 2 arguments \(input: &\[f32\], output"),
        ("square", [[1.0], X], TypeError, "`input: .* this list gives none"),
        ("square", [X.astype(">f4"), X], TypeError, "`input: .* byte order"),
        ("square", [OUT, X], TypeError, "`input: .* float32, and was given one of float64"),
        ("square", [X, WORDS], TypeError, "`output: .* float32, and was given one of uint32"),
        ("square", [X, BYTES], TypeError, "`output: .* uint8"),
        ("square", [X.view("c8"), X.copy()], TypeError, "`input: .* complex64"),
        ("square", [X[::2], X.copy()], ValueError, "`input: .* contiguous"),
        ("square", [X[::-1], X.copy()], ValueError, "`input: .* contiguous"),
        ("square", [np.broadcast_to(X[:1], 8), X.copy()], ValueError, "`input: .* contiguous"),
        ("square", [BYTES[1:5].view("f4"), X], ValueError, "`input: .* aligned to 4"),
        ("square", [X, READ_ONLY], ValueError, "`output: .* read-only"),
        ("square", [X, X], ValueError, "`output: .* overlaps `input`"),
        ("square", [X[:5], X[4:]], ValueError, "`output: .* overlaps `input`"),
        ("square", [X, Elsewhere(2)], ValueError, "`output: .* on cuda:0, but `input.* the CPU"),
        ("square", [Elsewhere(8), X], ValueError, "`input: .* type 8"),
        ("count", [WORDS, WORDS.copy(), WORDS], ValueError, "`second: .* overlaps `keys`"),
        ("transpose", [HALVES.T, HALVES.copy()], ValueError, "`input: .* contiguous"),
        ("transpose", [HALVES[0], HALVES.copy()], ValueError, "`input: .* two axes"),
        ("widen", [HALVES.view("f2"), BYTES, BYTES, X], TypeError, "`halves: .* bfloat16"),
        ("widen", [HALVES, BYTES.view("?"), BYTES, X], TypeError, "`bytes: .* float8_e4m3fn"),
        ("widen", [HALVES, BYTES, WORDS, X], TypeError, "`samples: .* bytes as uint8"),
        ("widen", [HALVES, BYTES, BYTES[:13], X], ValueError, "`samples: .* do not divide"),
        ("echo", [*VALUES, OUT[:7]], ValueError, "`out: .* do not divide"),
        ("echo", echo(0, 128), ValueError, "`over: i8` .* cannot be 128"),
        ("echo", echo(0, 1.0), TypeError, "`over: i8` .* float"),
        ("echo", echo(0, X), TypeError, "`over: i8` .* ndarray"),
        ("echo", echo(1, -1), ValueError, "`lambda: u64` .* cannot be -1"),
        ("echo", echo(1, 2**64), ValueError, "`lambda: u64`"),
        ("echo", echo(2, 1e39), ValueError, "`half: Bf16`"),
        ("echo", echo(2, np.complex64(1j)), TypeError, "`half: Bf16` .* complex64"),
        ("echo", echo(4, True), TypeError, "`mode: Mode` .* bool"),
        ("echo", echo(5, Swapped((1, 2), 3)), TypeError, "`sample: .* has the fields"),
        ("echo", echo(5, (1.5, 2, 3)), TypeError, "`sample: .* field `count` that takes u32"),
        ("echo", echo(3, b"\2"), ValueError, "`on: bool` .* cannot have 2"),
        ("echo", echo(4, 2), ValueError, "`mode: Mode` .* Low=1 High=300"),
        ("echo", echo(5, (1, 2)), TypeError, "`sample: .* 3 numbers, and was given 2"),
        ("echo", echo(5, LOOP), TypeError, "`sample: .* was given more"),
        ("echo", echo(5, bytes(8)), ValueError, "`sample: .* 12 bytes"),
    ],
)
def test_a_wrong_argument(
    kernels: ruddle.Kernels, name: str, arguments: list[object], kind: type[Exception], text: str
) -> None:
    with pytest.raises(kind, match=text):
        kernels[name](*arguments, over=1)
    assert X.tolist() == [1] * 8
    assert not OUT.any()


@pytest.mark.parametrize(
    ("launch", "kind", "text"),
    [
        ({}, TypeError, "either `over`, or `grid` and `block`"),
        ({"grid": 1}, TypeError, "either `over`"),
        ({"over": 1, "block": 1}, TypeError, "either `over`"),
        ({"over": 1.0}, TypeError, "`over` .* float"),
        ({"over": -1}, ValueError, "`over` .* -1"),
        ({"over": (1, 1, 1)}, ValueError, "`over` .* at most 2"),
        ({"grid": 2**32 + 1, "block": 1}, ValueError, "exceeds"),
        ({"grid": 1, "block": 512}, ValueError, "512 threads exceeds 256"),
        ({"over": 1, "shared": 2**32}, ValueError, "shared"),
    ],
)
def test_a_wrong_launch(
    kernels: ruddle.Kernels, launch: dict[str, Any], kind: type[Exception], text: str
) -> None:
    with pytest.raises(kind, match=text):
        kernels.square(X, X.copy(), **launch)


def test_a_missing_kernel_is_told_the_others(kernels: ruddle.Kernels) -> None:
    with pytest.raises(AttributeError, match=r"no kernel is called add; .*add_f64"):
        _ = kernels.add
