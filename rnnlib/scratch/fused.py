"""The LSTM of `lstm_steps` again, arranged for speed. Lesson 17 explains the changes.

In the loops a signal is `(features, batch)`, so that each gate is one block of memory. The parts
are stacked as o, i, f, g: the sigmoids lie together, and so do the three that c is made from.
Each operation writes into its last argument: `add(a, b, c)` means `c[...] = a + b`.
"""

import math

import numpy as np
from numpy import add, divide, exp, matmul, multiply, subtract, tanh
from numpy.typing import DTypeLike

from rnnlib.arrays import Array, Params, expect_shape

ORDER = "oifc"
CACHE_LINE = 64  # bytes


class FusedLSTM:
    """Keeps its working arrays from one call to the next, so each model needs one of its own."""

    def __init__(self, dtype: DTypeLike = np.float32) -> None:
        self.dtype = np.dtype(dtype)
        if self.dtype not in (np.float32, np.float64):
            raise ValueError(f"dtype should be float32 or float64, but is {self.dtype}.")
        self._arrays: dict[str, Array] = {}

    def forward(self, xs: Array, h0: Array, c0: Array, p: Params) -> tuple[Array, Array]:
        """Return every h, `(time, batch, hidden)`, and the last c."""
        H, inputs = p["W_c"].shape
        expect_shape("xs", xs, ("time", "batch", inputs))
        T, B, _ = xs.shape
        expect_shape("h0", h0, (B, H))
        expect_shape("c0", c0, (B, H))
        scaled = self._stack(p)
        zs = self._array("zs", T + 1, B, H + inputs + 1)  # what each step reads: h, x and 1
        zs[0, :, :H], zs[:T, :, H:-1], zs[..., -1] = h0, xs, 1
        local_grads = self._array("local_grads", T, 6, H, B)
        # One step's signals are used again by the next, so that they stay in the cache.
        z, work = self._array("z", H + inputs + 1, B), self._array("work", 8, H, B)
        (o, i, f, g, c, tanh_c, written, kept), h, x = work, z[:H], z[H:-1]
        a, gates, i_f, g_c, terms = (
            work[:4].reshape(-1, B),
            work[:3],
            work[1:3],
            work[3:5],
            work[6:],
        )
        one, two = np.array(1, self.dtype), np.array(2, self.dtype)
        c[...], h[...], z[-1] = c0.T, h0.T, 1
        with np.errstate(over="ignore", under="ignore"):  # 1 / inf is 0, as it should be
            for x_t, h_t, local in zip(xs.swapaxes(1, 2), zs[1:, :, :H], local_grads, strict=True):
                x[...] = x_t
                matmul(scaled, z, a)
                add(exp(a, a), one, a)
                divide(one, gates, gates)
                subtract(divide(two, g, g), one, g)
                multiply(i_f, g_c, terms)
                add(written, kept, c)
                h_t[...] = multiply(o, tanh(c, tanh_c), h).T
                # `backward` needs only six local gradients, which are cheapest to compute here.
                subtract(o, multiply(h, tanh_c, tanh_c), local[0])  # dh / dc
                subtract(i, multiply(written, g, g), local[4])  # dc / da_g
                local[5] = f  # dc / dc_prev
                subtract(one, gates, gates)  # each gate now holds 1 - gate
                multiply(o, h, local[1])  # dh / da_o
                multiply(i_f, terms, local[2:4])  # dc / da_i and dc / da_f
        return zs[1:, :, :H].copy(), c.T.copy()

    def backward(self, dhs: Array, dc_last: Array) -> tuple[Array, Array, Array, Params]:
        """Go back through the latest `forward`. Return dxs, dh0, dc0 and the weights' gradients."""
        if "local_grads" not in self._arrays:
            raise RuntimeError("There is nothing to backpropagate yet: call forward first.")
        M, zs, local_grads, work = (
            self._arrays[name] for name in ("M", "zs", "local_grads", "work")
        )
        T, _, H, B = local_grads.shape
        expect_shape("dhs", dhs, (T, B, H))
        expect_shape("dc_last", dc_last, (B, H))
        # The spare step keeps the rows from being a power of two apart, which caches dislike.
        das, U = self._array("das", 4 * H, T + 1, B), self._array("U", H, 4 * H)
        from_h, from_c, da = work[:2], work[2:6], work[1:5].reshape(-1, B)
        dc_from_h, dc_later, dh, dc = work[0], *work[5:]
        U[...], dh[...], dc_later[...] = M[:, :H].T, 0, dc_last.T
        for t in reversed(range(T)):
            multiply(local_grads[t, :2], add(dh, dhs[t].T, dh), from_h)
            multiply(local_grads[t, 2:], add(dc_from_h, dc_later, dc), from_c)
            das[:, t] = da
            matmul(U, da, dh)
        # Only dh had to wait for the loop. The rest is two large products, over all the steps.
        das = das.reshape(4 * H, -1)[:, : T * B]
        dxs, dM = das.T @ M[:, H:-1], das @ zs[:T].reshape(T * B, -1)
        grads: Params = {}
        for part, d in zip(ORDER, dM.reshape(4, H, -1), strict=True):
            grads |= {f"U_{part}": d[:, :H], f"W_{part}": d[:, H:-1], f"b_{part}": d[:, -1]}
        return dxs.reshape(T, B, -1), dh.T.copy(), dc_later.T.copy(), grads

    def _stack(self, p: Params) -> Array:
        """Join the twelve arrays into one, M. Return M scaled so that one exp serves all parts.

        sigmoid(a) is 1 / (1 + exp(-a)), and tanh(a) is 2 / (1 + exp(-2 * a)) - 1.
        """
        H, inputs = p["W_c"].shape
        M, scaled = (self._array(name, 4 * H, H + inputs + 1) for name in ("M", "scaled"))
        for part, rows in zip(ORDER, M.reshape(4, H, -1), strict=True):
            for kind, block in {"U": rows[:, :H], "W": rows[:, H:-1], "b": rows[:, -1]}.items():
                if (weights := p[f"{kind}_{part}"]).shape != block.shape:
                    expect_shape(f"{kind}_{part}", weights, block.shape)
                block[...] = weights
        multiply(M[: 3 * H], -1, scaled[: 3 * H])
        multiply(M[3 * H :], -2, scaled[3 * H :])
        return scaled

    def _array(self, name: str, *shape: int) -> Array:
        """Reuse the last call's array if it fits: fresh memory is slow at its first use."""
        if name not in self._arrays or self._arrays[name].shape != shape:
            size = math.prod(shape) * self.dtype.itemsize
            buffer = np.empty(size + CACHE_LINE, np.uint8)
            start = -buffer.ctypes.data % CACHE_LINE
            self._arrays[name] = buffer[start : start + size].view(self.dtype).reshape(shape)
        return self._arrays[name]
