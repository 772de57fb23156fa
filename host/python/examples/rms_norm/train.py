"""Trains a small model that has the Rust RMSNorm, beside a twin that has PyTorch's.

    torchrun --standalone --nproc-per-node 2 train.py

The processes share the first GPU, or else use the CPU and so the emulator.
"""

import torch
import torch.distributed as distributed
from torch import nn

import ruddle
from rms_norm import RMSNorm

WIDTH, ROWS, STEPS, EPSILON = 300, 32, 20, 1e-6


def train(norm: nn.Module, device: str) -> list[float]:
    torch.manual_seed(0)
    layers = nn.Sequential(nn.Linear(16, WIDTH), norm, nn.ReLU(), nn.Linear(WIDTH, 1))
    model = nn.parallel.DistributedDataParallel(layers.to(device))
    optimiser = torch.optim.SGD(model.parameters(), lr=0.005)
    torch.manual_seed(1 + distributed.get_rank())
    x = torch.randn(ROWS, 16).to(device)
    losses = []
    for _ in range(STEPS):
        optimiser.zero_grad()
        loss = (model(x) - x.sum(dim=1, keepdim=True)).square().mean()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses


def main() -> None:
    distributed.init_process_group("gloo")
    device = "cuda:0" if torch.cuda.is_available() else "cpu"
    ours = train(RMSNorm(WIDTH, EPSILON), device)
    ruddle.synchronize()
    assert ours[-1] < ours[0] / 2
    torch.testing.assert_close(ours, train(nn.RMSNorm(WIDTH, EPSILON), device), rtol=1e-3, atol=0)
    rank = distributed.get_rank()
    print(f"Rank {rank} on {device}: the loss fell from {ours[0]:.3f} to {ours[-1]:.3f}")
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
