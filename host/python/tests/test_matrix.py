"""The matrix product and attention, against NumPy in float64."""

import numpy as np
import pytest
from numpy.typing import NDArray

import ruddle


def random(*shape: int) -> NDArray[np.float16]:
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype(np.float16)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (random(20, 30), random(30, 10)),
        (random(30, 20).T, random(10, 30).T),
        (random(20, 50)[:, 3:33], random(61, 10)[1::2]),
        (random(3, 20, 30), random(30, 10)),
        (random(2, 1, 30), random(2, 5, 30).transpose(0, 2, 1)),
        (random(20, 0), random(0, 10)),
    ],
)
def test_a_product(a: NDArray[np.float16], b: NDArray[np.float16]) -> None:
    wanted = 0.5 * (a.astype("f8") @ b.astype("f8"))
    wider = np.full((*wanted.shape[:-1], wanted.shape[-1] + 1), 9, np.float16)
    out = ruddle.matmul(a, b, wider[..., 1:], scale=0.5)
    np.testing.assert_allclose(out, wanted, rtol=2**-10, atol=2**-14)
    assert (wider[..., 0] == 9).all()


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("tokens_first", [False, True])
def test_attention(causal: bool, tokens_first: bool) -> None:
    def array(heads: int, tokens: int, seed: int) -> NDArray[np.float16]:
        items = random(2 + seed, tokens, heads, 64)[:2].transpose(0, 2, 1, 3)
        return items if tokens_first else np.ascontiguousarray(items)

    queries, keys, values, out = array(4, 5, 0), array(2, 9, 0), array(2, 9, 1), array(4, 5, 1)
    ruddle.attention(queries, keys, values, out, causal=causal)
    weights = np.exp(queries.astype("f8") @ keys.repeat(2, axis=1).swapaxes(2, 3) / 8)
    weights *= np.tri(5, 9, 4) if causal else 1
    wanted = weights / weights.sum(axis=3, keepdims=True) @ values.repeat(2, axis=1)
    np.testing.assert_allclose(out, wanted, atol=2**-9)


def test_wrong_operands_are_named() -> None:
    a, heads = random(4, 4), random(1, 2, 3, 64)
    with pytest.raises(TypeError, match="`b` of `matmul` takes an array of float16"):
        ruddle.matmul(a, a.astype("f4"), a.copy())
    with pytest.raises(ValueError, match="`out` of `matmul` overlaps `b`"):
        ruddle.matmul(a.copy(), a, a)
    with pytest.raises(ValueError, match="`a` of `matmul` needs contiguous rows or columns"):
        ruddle.matmul(a[::2, ::2], a[:2], a[:2].copy())
    with pytest.raises(ValueError, match="`b` of `matmul` has a negative stride"):
        ruddle.matmul(a, a[::-1], a.copy())
    with pytest.raises(ValueError, match="4\u00d74 and 3\u00d74"):
        ruddle.matmul(a, a[:3], a.copy())
    with pytest.raises(ValueError, match="`values` of `attention` must have the shape"):
        ruddle.attention(heads, heads, heads[:, :1], heads.copy())
