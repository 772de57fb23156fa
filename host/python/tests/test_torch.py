"""PyTorch's own tensors, and the example's operator: on the CPU, and on a GPU if there is one."""

import subprocess
import sys
from pathlib import Path

import pytest

import ruddle

torch = pytest.importorskip("torch")
EXAMPLE = Path(__file__).parents[1] / "examples/rms_norm"
sys.path.append(str(EXAMPLE))
rms_norm = __import__("rms_norm")

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch finds no GPU")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])


@on_each_device
@pytest.mark.parametrize("shape", [(3, 5, 300), (7,), (0, 4)])
def test_opcheck_passes(device: str, shape: tuple[int, ...]) -> None:
    x, weight = (torch.randn(it, device=device, requires_grad=True) for it in (shape, shape[-1:]))
    outcomes = torch.library.opcheck(rms_norm.forward, (x, weight, 1e-6))
    assert set(outcomes.values()) == {"SUCCESS"}


@on_each_device
@pytest.mark.parametrize("compiled", [False, True])
def test_both_passes_agree_with_pytorchs(device: str, compiled: bool) -> None:
    torch.manual_seed(0)
    x, weight = torch.randn(700, 9, device=device).T.requires_grad_(), torch.randn(700)
    results: list[object] = []
    for module in [rms_norm.RMSNorm(700, 1e-6), torch.nn.RMSNorm(700, 1e-6)]:
        module.load_state_dict({"weight": weight})
        model = torch.nn.Sequential(module, torch.nn.Tanh()).to(device)
        y = (torch.compile(model, fullgraph=True) if compiled and not results else model)(x)
        results.append([y, *torch.autograd.grad(y.square().sum(), [x, module.weight])])
    torch.testing.assert_close(*results)


def test_it_trains_in_two_processes() -> None:
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    command = [*torchrun, "--master-addr=127.0.0.1", str(EXAMPLE / "train.py")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("the loss fell") == 2


@on_each_device
def test_the_product_and_attention_take_bfloat16(device: str) -> None:
    q, k, v = torch.randn(3, 2, 4, 33, 64, device=device, dtype=torch.bfloat16)
    wanted = torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)
    got = ruddle.attention(q, k, v, torch.empty_like(q), causal=True)
    torch.testing.assert_close(got, wanted, atol=2**-6, rtol=2**-6)
    got = ruddle.matmul(q[0], k[0].mT, q.new_empty(4, 33, 33))
    torch.testing.assert_close(got, q[0] @ k[0].mT)


def test_a_pending_sign_is_refused(kernels: ruddle.Kernels) -> None:
    negated = torch.ones(1, dtype=torch.complex64).conj().imag
    with pytest.raises(TypeError, match=r"`input: .* pending sign"):
        kernels.square(negated, torch.zeros(1), over=1)


@needs_gpu
def test_a_launch_joins_pytorchs_graph() -> None:
    norm, x = rms_norm.RMSNorm(4, 0.0).cuda(), torch.ones(2, 4, device="cuda")
    with torch.no_grad(), torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        y = norm(x)
    for value in [2.0, -3.0]:
        x.fill_(value)
        graph.replay()
        torch.testing.assert_close(y, x.sign())
