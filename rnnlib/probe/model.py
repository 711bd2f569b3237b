"""The one interface to a model. `adapt` is the only place that asks what kind a model is."""

import sys
import warnings
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from rnnlib import scratch
from rnnlib.arrays import Array, Seed, to_numpy
from rnnlib.cell import Cell
from rnnlib.probe.backends import weights
from rnnlib.probe.backends.cells import CellModel
from rnnlib.probe.edit import Edit
from rnnlib.probe.inputs import Encoder, Inputs, Split, Tokenizer, names_by_id
from rnnlib.probe.run import GradientNorms, OutputFunction, Run, Target, non_empty
from rnnlib.probe.tables import is_table
from rnnlib.probe.traces import Trace, index_among
from rnnlib.scratch.lstm_steps import lstm_step
from rnnlib.threads import single_threaded


class Model(Protocol):
    """What the probes and the explorer ask of a model. No method changes the model."""

    @property
    def cells(self) -> CellModel | None:
        """The model as cells and weights, which can resume a run and may be exported, or None."""

    @property
    def units(self) -> int:
        """The number of units in all layers, as far as that is known before a run."""

    @property
    def can_reinitialise(self) -> bool:
        """Whether `untrained` can redraw all of its weights."""

    def refreshed(self) -> "Model":
        """Return the model with its present weights."""

    def inputs(self, raw: Any) -> Inputs:
        """Read a string as a text, and numbers as one series."""

    def trace(self, raw: Any, state: Any, edits: Sequence[Edit]) -> list[Trace]:
        """Return each layer's Trace of one text or series."""

    def trace_batch(self, raw: Any, state: Any, edits: Sequence[Edit]) -> list[Trace]:
        """Return each layer's Trace of a whole batch, as the model takes it."""

    def run(self, inputs: Inputs, edits: Sequence[Edit] = (), earlier: Run | None = None) -> Run:
        """Run on one sequence. What still holds of an `earlier` run may be reused."""

    def outputs(self, run: Run, steps: slice = ...) -> Array | None:
        """Return `(time, outputs)` as the model gives them, with NaN where it gives none."""

    def gradients(self, run: Run, target: Target, first: int) -> GradientNorms:
        """Backpropagate from `target` as far as step `first`, with which the result begins."""

    def output_function(self, run: Run, position: int) -> OutputFunction:
        """Return the outputs at `position` of an unedited run, as a function of its input."""

    def generate(self, run: Run, step: int, edits: Sequence[Edit]) -> Generator[Array, str, None]:
        """Yield the outputs at `step`, and then those after each token that is sent in."""

    def untrained(self, seed: Seed = 0) -> "Model":
        """Return a control: the same architecture, with random weights."""


@dataclass(frozen=True, eq=False)
class Reader:
    """A text model put together from separate parts: vocabulary, embedding, layer and head.

    Args:
        layer: a recurrent layer or cell, of PyTorch or rnnlib.
        tokens: the vocabulary, in the order of its ids, or as a dict between tokens and ids.
        embedding: a PyTorch module from ids to the layer's inputs. Without one, they are one-hot.
        head: a PyTorch module from the top layer's `h` to logits, probabilities or numbers.
        split: cuts a text into tokens. The default gives characters.
        by_word: whether tokens are shown with spaces between. By default, if `split` is given.
    """

    layer: Any
    tokens: Sequence[str] | Mapping[str, int]
    embedding: Any = None
    head: Any = None
    split: Split = list
    by_word: bool | None = None


def adapt(
    model: Any,
    raw: Any = "",
    *,
    encoder: Encoder | None = None,
    split: Split | None = None,
    call: Callable[[Any], Any] | None = None,
    module: str | None = None,
) -> Model:
    """Return the backend for a model that is to read `raw`. `explore` describes the options."""
    tokenizer = _tokenizer(model, raw, encoder, split, call)

    def current() -> Model:
        is_packed = hasattr(raw, "batch_sizes")
        if call is None and not is_packed and (cells := _as_cells(model)):
            cells.expect_module(module)
            return replace(cells, tokenizer=tokenizer, refreshed=current)
        return _as_module(model, tokenizer, call, module)

    return current()


def run_model(
    model: Any, raw: Any, edits: Sequence[Edit] = (), **options: Any
) -> tuple[Model, Run]:
    """Adapt a model, and run it on one text or series."""
    adapted = adapt(model, raw, **options)
    return adapted, adapted.run(non_empty(adapted.inputs(raw)), edits)


@single_threaded()
def trace(
    model: Any,
    inputs: Any,
    state: Any = None,
    *,
    layer: int = -1,
    encoder: Encoder | None = None,
    edits: Sequence[Edit] = (),
    module: str | None = None,
    split: Split | None = None,
    call: Callable[[Any], Any] | None = None,
) -> Trace:
    """Run `model` on `inputs` and `state`, given as that model takes them, and keep every signal.

    Args:
        model: a model from rnnlib, a `Cell`, a `Reader`, or any recurrent PyTorch module.
        inputs: numbers or, for a language model or with an `encoder`, a string.
        state: the state to start from. By default, zeros.
        layer: which layer's signals to return, counting from 0. By default, the top one's.
        encoder: a vocabulary, or a function from a token to its input vector.
        edits: `Edit`s, each of which holds one unit's signal at a value as the model runs.
        module: the name of the recurrent submodule to return. By default, the last.
        split: cuts a text into tokens.
        call: takes `inputs` and calls the model, if its `forward` needs more than that.

    Returns:
        A `Trace`, in which `run["f"]` is a NumPy array `(time, batch, hidden)`. An LSTM has the
        signals i, f, g, o, c and h, a GRU has r, z, n and h, and a vanilla RNN has h.
    """
    if call is not None and state is not None:
        raise TypeError("With call=, give the state to the model inside that function.")
    adapted = adapt(model, inputs, encoder=encoder, split=split, call=call, module=module)
    is_one_sequence = isinstance(inputs, str) or is_table(inputs)
    traces = (adapted.trace if is_one_sequence else adapted.trace_batch)(inputs, state, edits)
    found = traces[index_among("layer", layer, len(traces))]
    if (step := found.first_nan) is not None:
        message = f"The signals are NaN or infinite from step {step}. Check the inputs and weights."
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return found


def _tokenizer(model: Any, raw: Any, encoder: Any, split: Any, call: Any) -> Tokenizer | None:
    if not isinstance(raw, str):
        if encoder is not None or split is not None:
            raise TypeError("encoder= and split= are for a string. With numbers, leave them out.")
        return None
    if isinstance(model, Reader):
        tokens = model.tokens if encoder is None else encoder
        return Tokenizer(tokens, split or model.split, by_word=None if split else model.by_word)
    if encoder is None and _is_module(model, "rnnlib.nn", "LanguageModel"):
        encoder = model.vocabulary
    if encoder is None and call is None:
        raise TypeError(
            f"A {type(model).__name__} reads numbers, not text. Pass encoder=, with its vocabulary "
            "or a function from a token to its input vector. Or pass call=, a function that takes "
            "the text and calls the model."
        )
    return Tokenizer(encoder, split, raw, is_used=call is None)


def _as_cells(model: Any) -> CellModel | None:
    """Copy the weights of an exact known type. A subclass or a hook might do something else."""
    kind = type(model)
    if kind is Reader:
        cells, size = _as_cells(model.layer), len(names_by_id(model.tokens))
        return cells and weights.with_parts(cells, model.embedding, model.head, size)
    if kind is Cell:
        return CellModel(weights.of_cell(model), is_custom=True)
    if kind is scratch.LSTMCell:
        return CellModel(weights.of_cell(Cell(lstm_step, model.params)), takes_one_step=True)
    if kind in (scratch.LSTM, scratch.RNN):
        p, is_lstm = model.params, kind is scratch.LSTM
        network = weights.of_cell(Cell(lstm_step, p)) if is_lstm else weights.of_rnn(p)
        head = weights.linear(p["W_out"].T, p["b_out"]) if "W_out" in p else None
        return CellModel(network, head=head, batch_first=is_lstm)
    if not _is_module(model):
        return None
    from rnnlib import nn
    from rnnlib.nn.builtin import is_builtin, is_unmodified

    if not is_unmodified(model):
        return None
    if kind is nn.RNN:
        p = {"W": model.Ux.T, "U": model.Wh.T, "b_x": model.bh, "b_h": 0}
        return CellModel(
            weights.of_builtin("RNN_TANH", [[p]]), head=weights.linear(model.Vo, model.co)
        )
    if kind is nn.LanguageModel:
        head = weights.linear(model.read_out.weight.T, model.read_out.bias)
        table = model.embedding and to_numpy(model.embedding.weight).copy()
        layer = weights.of_layer(model.layer)
        return replace(layer, head=head, table=table, takes_ids=True, name="layer")
    return weights.of_layer(model) if is_builtin(model) else None


def _as_module(model: Any, tokenizer: Tokenizer | None, call: Any, module: str | None) -> Model:
    is_reader = isinstance(model, Reader)
    if not _is_module(model.layer if is_reader else model) or (is_reader and call):
        raise TypeError(
            f"rnnlib cannot run a {type(model).__name__}{' through call=' * bool(call)}. Give it "
            "a PyTorch module or, with no call=, a model from rnnlib, a Cell or a Reader."
        )
    from rnnlib.probe.backends.calling import Assembled  # these load torch
    from rnnlib.probe.backends.modules import ModuleModel
    from rnnlib.probe.backends.runner import ModuleRunner

    whole = Assembled(model.layer, model.embedding, model.head) if is_reader else model
    is_ours = _is_module(model, "rnnlib.nn", "LanguageModel")
    return ModuleModel(ModuleRunner(whole, call, module, takes_any_id=is_ours), tokenizer)


def _is_module(model: Any, package: str = "torch.nn", kind: str = "Module") -> bool:
    """Test for a class without loading it: if it is not loaded, nothing is an instance of it."""
    return package in sys.modules and isinstance(model, getattr(sys.modules[package], kind))
