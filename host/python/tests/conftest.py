from pathlib import Path

import pytest

import ruddle


@pytest.fixture(scope="session")
def crate() -> Path:
    return Path(__file__).parent / "kernels"


@pytest.fixture(scope="session")
def kernels(crate: Path) -> ruddle.Kernels:
    return ruddle.build(crate, arch="gfx942", emulator="gfx942")
