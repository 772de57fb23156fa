"""RMSNorm as a PyTorch operator, whose two passes are the Rust kernels in src/lib.rs."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

import ruddle

kernels = ruddle.build(Path(__file__).parent)


def _rows(tensor: Tensor) -> Tensor:
    return tensor.contiguous().view(tensor.shape[:-1].numel(), tensor.shape[-1])


@torch.library.custom_op("ruddle::rms_norm", mutates_args=())
def forward(x: Tensor, weight: Tensor, epsilon: float) -> tuple[Tensor, Tensor]:
    y, scales = _forward_outputs(x, weight, epsilon)
    kernels.forward(_rows(x), weight.contiguous(), epsilon, y, scales, grid=scales.numel())
    return y, scales


@forward.register_fake
def _forward_outputs(x: Tensor, weight: Tensor, epsilon: float) -> tuple[Tensor, Tensor]:
    torch._check(weight.shape == x.shape[-1:], lambda: "`weight` needs an item for each column")
    return x.new_empty(x.shape), x.new_empty(x.shape[:-1])


@torch.library.custom_op("ruddle::rms_norm_backward", mutates_args=())
def backward(dy: Tensor, x: Tensor, weight: Tensor, scales: Tensor) -> tuple[Tensor, Tensor]:
    dx, dweight = _backward_outputs(dy, x, weight, scales)
    dy, x = _rows(dy), _rows(x)
    kernels.backward_input(dy, x, weight.contiguous(), scales, dx, grid=scales.numel())
    kernels.backward_weight(dy, x, scales, dweight, over=dweight.numel())
    return dx, dweight


@backward.register_fake
def _backward_outputs(
    dy: Tensor, x: Tensor, weight: Tensor, scales: Tensor
) -> tuple[Tensor, Tensor]:
    return x.new_empty(x.shape), weight.new_empty(weight.shape)


def _save(ctx: Any, inputs: tuple[Tensor, Tensor, float], output: tuple[Tensor, Tensor]) -> None:  # noqa: ANN401
    ctx.mark_non_differentiable(output[1])
    ctx.save_for_backward(*inputs[:2], output[1])


def _gradients(ctx: Any, dy: Tensor, _: Tensor) -> tuple[Tensor, Tensor, None]:  # noqa: ANN401
    dx, dweight = backward(dy, *ctx.saved_tensors)
    return dx, dweight, None


forward.register_autograd(_gradients, setup_context=_save)


class RMSNorm(torch.nn.Module):
    """As `torch.nn.RMSNorm` over the last axis, for float32."""

    def __init__(self, width: int, epsilon: float = 1e-6) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(width))
        self.epsilon = epsilon

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = forward(x, self.weight, self.epsilon)[0]
        return y
