"""Copying the weights of the known kinds of model, for the `cells` backend."""

import copy
import inspect
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from rnnlib.arrays import Array, cast_like, to_numpy
from rnnlib.cell import Cell
from rnnlib.probe.backends.cells import CellModel, Head
from rnnlib.probe.network import CellNetwork
from rnnlib.scratch.rnn_steps import rnn_step


def of_cell(cell: Cell, activation: str | None = None) -> CellNetwork:
    """Return a network of one cell."""
    try:
        inspect.signature(cell.step).bind("x", *cell.carries, "params")
    except TypeError:
        raise TypeError(
            f"This Cell's step is called as step(x, {', '.join(cell.carries)}, params), which it "
            'does not take. Name the signals that are its state, as in carries=["c"].'
        ) from None
    network = CellNetwork([[cell]], activation=activation)
    return network.with_weights(lambda w: w.detach().clone() if hasattr(w, "detach") else w.copy())


def of_rnn(params: dict[str, Array]) -> CellNetwork:
    """Return the network of a `scratch.RNN`."""
    return of_cell(Cell(lambda *arguments: {"h": rnn_step(*arguments)}, params, "h"), "tanh")


def of_builtin(mode: str, layers: list[list[dict[str, Any]]]) -> CellNetwork:
    """Return PyTorch's cells of one `mode`, given their weights by layer and direction."""
    from rnnlib.nn.builtin import cells_of, lstm_signals

    dtype = to_numpy(layers[0][0]["W"]).dtype
    network = CellNetwork(
        cells_of(mode, layers),
        precision=dtype if dtype == np.float16 else None,
        shortcut=lstm_signals if mode == "LSTM" and len(layers[0]) == 1 else None,
        activation={"RNN_TANH": "tanh", "RNN_RELU": "ReLU"}.get(mode),
        mode=mode,
    )
    working = np.promote_types(dtype, np.float32)  # NumPy is very slow at float16
    return network.with_weights(lambda weights: to_numpy(weights).astype(working))


def of_layer(layer: Any) -> CellModel:
    """Return one of PyTorch's own layers or cells."""
    from rnnlib.nn.builtin import weights_of

    network, is_cell = of_builtin(*weights_of(layer)), not hasattr(layer, "num_layers")
    batch_first = not is_cell and layer.batch_first
    return CellModel(network, batch_first=batch_first, is_layer=not is_cell, takes_one_step=is_cell)


def linear(weights: Any, bias: Any) -> Head:
    """Return `h @ weights + bias` as a function."""
    weights, bias = to_numpy(weights).copy(), to_numpy(bias).copy()
    return lambda h: h @ cast_like(weights, h) + cast_like(bias, h)


def with_parts(cells: CellModel, embedding: Any, head: Any, size: int) -> CellModel:
    """Put someone's own embedding of `size` tokens, and their head, round a layer."""
    cells = replace(cells, table=None, head=None, takes_ids=embedding is not None)
    if embedding is not None:
        import torch

        try:
            cells = replace(cells, table=to_numpy(_frozen(embedding)(torch.arange(size))))
        except IndexError:
            raise ValueError(
                f"There are {size} tokens, but the embedding has fewer rows."
            ) from None
    if head is None:
        return cells
    return replace(cells, head=refuse_head if cells.network.is_bidirectional else _head_of(head))


def refuse_head(*_: object) -> NoReturn:
    """Stand in for a Reader's head on a bidirectional layer."""
    raise ValueError(
        "A head on a bidirectional layer may read each step or the two final states, and a Reader "
        "cannot know which. Give the whole model in its place, with encoder=."
    )


def _head_of(module: Any) -> Head:
    import torch

    frozen = _frozen(module).double()  # exact enough for finite differences

    def head(h: Any) -> Any:
        rows = torch.as_tensor(h).cpu().double()
        try:
            result = frozen(rows)
        except IndexError:  # it names axis 2, and so expects (time, batch, hidden)
            result = frozen(rows[:, None])
        result = result[..., None].flatten(1)
        return result if torch.is_tensor(h) else result.numpy()

    return head


def _frozen(module: Any) -> Any:
    if not hasattr(module, "requires_grad_") or not hasattr(module, "eval"):
        kind = type(module).__name__
        raise TypeError(f"An embedding or a head should be a torch.nn.Module, not a {kind}.")
    return copy.deepcopy(module).cpu().eval().requires_grad_(False)
