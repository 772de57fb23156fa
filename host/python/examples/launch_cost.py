"""What a call costs the host, beside a Triton launch of the same kernel. It needs a GPU."""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
import triton
import triton.language as tl

import ruddle

# Too few calls in a sample to fill the driver's queue, so that the GPU's pace does not count.
CALLS, SAMPLES, BLOCK = 100, 501, 256


@triton.jit
def triton_square(x, y, count, block: tl.constexpr):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN201
    at = tl.program_id(0) * block + tl.arange(0, block)
    items = tl.load(x + at, mask=at < count)
    tl.store(y + at, items * items, mask=at < count)


def microseconds(call: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        call()
    return (time.perf_counter() - start) * 1e6 / CALLS


def main() -> None:
    """An argument names the bundle of examples/first-kernel, for a machine that has no Rust."""
    crate = Path(__file__).parents[3] / "examples/first-kernel"
    kernels = ruddle.load(sys.argv[1]) if sys.argv[1:] else ruddle.build(crate)
    x = torch.rand(BLOCK, device="cuda")
    ours, theirs = torch.empty_like(x), torch.empty_like(x)
    calls = {
        "Ruddle": lambda: kernels.square(x, ours, over=BLOCK),
        "Triton": lambda: triton_square[(1,)](x, theirs, BLOCK, BLOCK),
    }
    samples = [[microseconds(call) for call in calls.values()] for _ in range(SAMPLES)]
    assert torch.equal(ours, x * x)
    assert torch.equal(theirs, x * x)
    print(f"The host's time for a call on {torch.cuda.get_device_name()}:")
    for name, times in zip(calls, zip(*samples, strict=True), strict=True):
        print(f"{name}: {statistics.median(times):.2f} µs")


if __name__ == "__main__":
    main()
