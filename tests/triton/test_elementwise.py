"""Sums, dropout, the math library and casts."""

import json
import math
import os
import subprocess
from collections.abc import Callable

import ml_dtypes
import numpy as np
import pytest
import triton.language as tl
from triton.language.extra import libdevice

from emulator import TYPES, Array, Emulator, jit
from numerics import assert_within, normal, wide


@jit
def add(x: tl.tensor, y: tl.tensor, out: tl.tensor, count: tl.tensor, size: tl.constexpr) -> None:
    at = tl.program_id(0) * size + tl.arange(0, size)
    inside = at < count
    tl.store(out + at, tl.load(x + at, inside) + tl.load(y + at, inside), inside)


@pytest.mark.parametrize(
    ("name", "count", "buffers"),
    [("fp32", 1237, True), ("fp32", 1237, False), ("fp16", 1232, True), ("bf16", 1232, True)],
)
def test_add(
    gpu: Emulator, random: np.random.Generator, name: str, count: int, buffers: bool
) -> None:
    x, y = normal(random, TYPES[name], 2, count)
    out = np.zeros(count + 50, x.dtype)
    code = gpu.launch(add, (2,), x, y, out, count, size=1024, buffer_operations=buffers)
    assert ("buffer_load" in code) == buffers
    np.testing.assert_array_equal(wide(out[:count]), wide(x + y))
    assert not out[count:].any()


def test_add_is_profiled_by_its_lines(gpu: Emulator, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("RUDDLE_PROFILE", str(gpu.folder))
    gpu.launch(add, (1,), *np.zeros((3, 1024), np.float32), 1024, size=1024)
    command = [os.environ["RUDDLE_COMMAND"], "profile", "--json"]
    records = map(str, gpu.folder.glob("*.counts"))
    (kernel,) = json.loads(subprocess.check_output([*command, *records], cwd="/"))["kernels"]
    (line,) = (it for it in kernel["lines"] if it["counts"]["global_bytes_written"])
    assert line["counts"]["global_bytes_written"] == 4096
    assert "tl.store" in line["source"]


@jit
def dropout(
    x: tl.tensor,
    out: tl.tensor,
    bits: tl.tensor,
    rate: tl.tensor,
    seed: tl.tensor,
    size: tl.constexpr,
) -> None:
    at = tl.program_id(0) * size + tl.arange(0, size)
    tl.store(out + at, tl.where(tl.rand(seed, at) > rate, tl.load(x + at) / (1 - rate), 0.0))
    tl.store(bits + at, tl.randint(seed, at))


def philox(key: int, counter: int) -> int:
    """The first word of Philox 4x32-10, by Salmon and others, "Parallel random numbers" (2011)."""
    words, keys = [counter, 0, 0, 0], [key, 0]
    for _ in range(10):
        (high0, low0), (high1, low1) = (
            divmod(product, 2**32) for product in (0xD2511F53 * words[0], 0xCD9E8D57 * words[2])
        )
        words = [high1 ^ words[1] ^ keys[0], low1, high0 ^ words[3] ^ keys[1], low0]
        keys = [(keys[0] + 0x9E3779B9) % 2**32, (keys[1] + 0xBB67AE85) % 2**32]
    return words[0]


def test_dropout(gpu: Emulator, random: np.random.Generator) -> None:
    assert philox(0, 0) == 0x6627E8D5, "the authors' known answer"
    x, rate, seed = normal(random, np.float32, 1024), 0.25, 2024
    out, bits = np.zeros_like(x), np.zeros(x.size, np.uint32)
    gpu.launch(dropout, (2,), x, out, bits, rate, seed, size=512)
    expected = np.array([philox(seed, at) for at in range(x.size)], np.uint32)
    np.testing.assert_array_equal(bits, expected)
    # Triton makes a fraction of the word's magnitude, as a signed number.
    kept = abs(wide(expected.view(np.int32))) / 2**31 > rate
    np.testing.assert_array_equal(out, np.where(kept, x / np.float32(1 - rate), 0))


@jit
def library(x: tl.tensor, out: tl.tensor, size: tl.constexpr) -> None:
    at = tl.arange(0, size)
    value = tl.load(x + at)
    results = (
        libdevice.asin(value),
        libdevice.atan2(value, 1 - value),
        libdevice.sin(value * 1024),
        libdevice.tan(value),
        libdevice.tanh(value * 4),
        libdevice.exp2(value * 64),
        libdevice.expm1(value),
        libdevice.log1p(value),
        libdevice.pow(tl.abs(value), value * 8),
        libdevice.rsqrt(tl.abs(value)),
        libdevice.erf(value * 2),
        libdevice.fmod(value * 1024, value * value),
    )
    for row in tl.static_range(len(results)):
        tl.store(out + row * size + at, results[row])


@pytest.mark.parametrize("name", ["fp32", "fp64"])
def test_libdevice(gpu: Emulator, random: np.random.Generator, name: str) -> None:
    x = random.uniform(-1, 1, 128).astype(TYPES[name])
    # Each function, its arguments, and the last places that OpenCL allows it.
    calls: list[tuple[Callable[..., float], list[Array], int]] = [
        (math.asin, [x], 4),
        (math.atan2, [x, 1 - x], 6),
        (math.sin, [x * 1024], 4),
        (math.tan, [x], 5),
        (math.tanh, [x * 4], 5),
        (math.exp2, [x * 64], 3),
        (math.expm1, [x], 3),
        (math.log1p, [x], 2),
        (math.pow, [abs(x), x * 8], 16),
        (lambda value: value**-0.5, [abs(x)], 2),
        (math.erf, [x * 2], 16),
        (math.fmod, [x * 1024, x * x], 0),
    ]
    out = np.zeros((len(calls), x.size), x.dtype)
    gpu.launch(library, (1,), x, out, size=x.size, num_warps=2)
    for found, (function, arguments, places) in zip(out, calls, strict=True):
        expected = np.array(list(map(function, *map(wide, arguments))))
        assert_within(found, expected, places * wide(np.spacing(abs(found))))


@jit
def cast(x: tl.tensor, out: tl.tensor, size: tl.constexpr) -> None:
    at = tl.arange(0, size)
    tl.store(out + at, tl.load(x + at).to(out.dtype.element_ty))


FP8 = ["fp8e4nv", "fp8e5", "fp8e4b8", "fp8e5b16"]


def finite_values(name: str) -> Array:
    """Those of all 256 bytes, with zero for the others."""
    values: Array = np.arange(256, dtype=np.uint8).view(TYPES[name])
    values[~np.isfinite(values)] = 0
    return values


@pytest.mark.parametrize("name", FP8)
def test_cast_to_fp8(gpu: Emulator, name: str) -> None:
    values = np.sort(finite_values(name).astype(np.float32))
    ties, step = (values + np.roll(values, 1)) / 2, abs(values - np.roll(values, 1)) / 8
    x = np.concatenate([values, ties, ties - step, ties + step])
    # Triton's casts saturate.
    largest = float(ml_dtypes.finfo(TYPES[name]).max)
    x[:4] = [1.05 * largest, -1.1 * largest, 100 * largest, -1e30]
    out = np.zeros(x.size, TYPES[name])
    gpu.launch(cast, (1,), x, out, size=x.size)
    np.testing.assert_array_equal(wide(out), wide(x.clip(-largest, largest).astype(out.dtype)))


@pytest.mark.parametrize("name", FP8)
def test_cast_from_fp8(gpu: Emulator, name: str) -> None:
    x, out = finite_values(name), np.zeros(256, np.float32)
    gpu.launch(cast, (1,), x, out, size=x.size, num_warps=1)
    np.testing.assert_array_equal(out, wide(x))
