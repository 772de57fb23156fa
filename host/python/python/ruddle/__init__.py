"""Calls GPU kernels that are written in Rust, on any arrays that have DLPack.

    kernels = ruddle.build("path/to/crate")
    kernels.square(x, y, over=len(x))

PyTorch's and CuPy's GPU arrays run on their framework's current stream. Arrays on the CPU run on
Ruddle's emulator of an AMD GPU.
"""

import atexit
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from . import _native
from ._errors import BuildError, Error, KernelFault, KernelPanic
from ._kernels import Kernel, Kernels

__all__ = [
    "BuildError",
    "Error",
    "Kernel",
    "KernelFault",
    "KernelPanic",
    "Kernels",
    "attention",
    "build",
    "load",
    "matmul",
    "synchronize",
]

_Array = TypeVar("_Array")


def load(
    path: str | os.PathLike[str], *, emulator: str | None = None, check: bool | None = None
) -> Kernels:
    """The kernels in a bundle or a code object, such as `ruddle build` writes.

    `emulator` is the processor that runs them on the CPU's arrays, such as "gfx942". By default it
    is the emulator in RUDDLE_DEVICE, or else one that the file has code for. With `check` it looks
    for races and missing waits, as it does under RUDDLE_CHECK=1.
    """
    file = Path(path)
    file.open("rb").close()
    try:
        return Kernels(_native.Bundle.open(file, emulator, check))
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None


def build(
    path: str | os.PathLike[str],
    *,
    arch: str | Sequence[str] = (),
    features: str | Sequence[str] = (),
    emulator: str | None = None,
    check: bool | None = None,
) -> Kernels:
    """Builds what is stale in the kernel crate at `path`, and loads its kernels. It needs Rust.

    `arch` lists AMD processors and "ptx". By default it is RUDDLE_ARCH, or else the common ones,
    this machine's and "ptx". `features` are enabled besides the crate's default ones. The other
    parameters are those of `load`.
    """
    folder = Path(path).resolve(strict=True)
    lists = [
        it.replace(",", " ").split() if isinstance(it, str) else [*it] for it in (arch, features)
    ]
    request = json.dumps([str(folder if folder.is_dir() else folder.parent), *lists])
    # The child must import this very package, wherever the parent found it.
    package = Path(__file__).parent
    command = [sys.executable, "-m", f"{package.name}._build"]
    environment = dict(os.environ, PYTHONPATH=str(package.parent), PYTHONSAFEPATH="1")
    done = subprocess.run(command, input=request.encode(), capture_output=True, env=environment)
    log = done.stderr.decode(errors="replace")
    if done.returncode != 0:
        raise BuildError(f"{folder} was not built (exit status {done.returncode})\n\n{log}".strip())
    sys.stderr.write(log)
    return Kernels(_native.Bundle(done.stdout, emulator, check))


def synchronize() -> None:
    """Waits for each GPU that a kernel has run on, and raises KernelPanic if one has panicked."""
    _native.synchronize()


def matmul(a: object, b: object, out: _Array, *, scale: float = 1.0) -> _Array:
    """Writes `scale * (a @ b)` to `out`, and returns that. Sums are kept in float32.

    All are float16 or all bfloat16, and have two axes, or a batch before those. An input needs
    contiguous rows or columns, and the output contiguous rows.
    """
    _native.matmul(a, b, out, scale)
    return out


def attention(
    queries: object,
    keys: object,
    values: object,
    out: _Array,
    *,
    causal: bool = False,
    scale: float | None = None,
) -> _Array:
    """Writes attention's forward pass to `out`, and returns that.

    All are float16 or all bfloat16, and are indexed by sequence, head, token and item. A head has
    64 or 128 items, and the keys may have fewer heads. Either all four are contiguous, or all would
    be with heads and tokens swapped. If it is `causal`, the queries are the keys' last tokens.
    """
    _native.attention((queries, keys, values, out), causal, scale)
    return out


# No framework's wait returns a panic, so one in the last kernels would otherwise pass unseen.
atexit.register(synchronize)
# A forked child cannot use its parent's GPUs.
os.register_at_fork(after_in_child=lambda: atexit.unregister(synchronize))
