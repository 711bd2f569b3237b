"""Someone's own parts in a `Reader`, and what the probes refuse."""

import copy

import pytest
import torch

from rnnlib import probe, trace
from rnnlib.probe import Edit, Reader

from small_models import LETTERS, TEXT, builtin, close, language_model


def test_a_reader_keeps_a_dicts_ids_and_follows_later_training():
    embedding, layer = torch.nn.Embedding(3, 2), torch.nn.RNN(2, 2)
    reader = Reader(layer, {"b": 2, "a": 1}, embedding)
    embedding.weight.data += 1
    close(trace(reader, "ab")["h"][:, 0], layer(embedding(torch.tensor([1, 2])))[0], atol=1e-6)


def test_a_reader_follows_someones_own_parts_and_leaves_them_alone():
    torch.manual_seed(0)
    embedding, layer = torch.nn.Embedding(3, 4), torch.nn.GRU(4, 5, 2, batch_first=True)
    head = torch.nn.Sequential(torch.nn.Dropout(0.5), torch.nn.Linear(5, 3))
    reader = Reader(layer, {"the": 2, "cat": 0, "sat": 1}, embedding, head, split=str.split)
    expected = copy.deepcopy(head).eval()(layer(embedding(torch.tensor([[2, 0, 1]])))[0][0])
    close(probe.predict(reader, "the cat sat"), expected.softmax(1), atol=1e-6)
    assert probe.gradient_reach(reader, "the cat sat", 2).min() > 0
    assert head.training and all(w.grad is None and w.requires_grad for w in head.parameters())


BOTH_WAYS = Reader(builtin(torch.nn.GRU, bidirectional=True), "abcde", head=torch.nn.Linear(6, 5))


@pytest.mark.parametrize(
    "call, says",
    [
        (lambda m: trace(m, TEXT, edits=[Edit("z", 0, 1)]), "no signal 'z' to edit"),
        (lambda m: trace(m, TEXT, edits=[Edit("c", 3, 1)]), "unit should be from 0 to 2"),
        (lambda m: trace(m, TEXT, edits=[Edit("c", 0, 1, layer=1)]), "layer should be"),
        (lambda m: Edit("c", 0, float("nan")), "finite"),
        (lambda m: probe.predict(m, "ab", [Edit("c", 0, 1, 2)]), "past the end"),
        (lambda m: Edit("c", 0, 1, -1), "position should be"),
        (lambda m: probe.shares(trace(language_model("rnn"), TEXT), 0, 0), "not a gated sum"),
        (lambda m: probe.gradient_reach(m, TEXT, 99), "position should be"),
        (lambda m: probe.gradient_reach(m, TEXT, 3, layer=0), "Give the unit too"),
        (lambda m: probe.gradient_reach(m, TEXT, 3, 0, softmax=True), "With a unit, leave it"),
        (lambda m: probe.shares(probe.trace(m, TEXT), 0, 3, sequence=1), "sequence should be"),
        (lambda m: probe.predict(builtin(torch.nn.GRU), TEXT, encoder=LETTERS), "no head"),
        (lambda m: probe.continue_text(BOTH_WAYS, "abc"), "bidirectional"),
        (lambda m: probe.search(m, "abc", probe.inside_quotes), "same all through"),
        (lambda m: probe.search(m, "abc", [0, 1]), "each of the 3 steps"),
        (lambda m: probe.matching("("), "not a regular expression"),
        (lambda m: trace(Reader(m.layer, "abcdef", m.embedding), "a"), "fewer rows"),
        (lambda m: probe.predict(BOTH_WAYS, "abc"), "cannot know which"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(call, says):
    with pytest.raises((TypeError, ValueError), match=says):
        call(language_model())
