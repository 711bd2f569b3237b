"""`diagnose` finds each bug however it was made, raises no false alarm, and changes nothing."""

import random
import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from broken_models import seen, unseen
from torch import nn
from torch.nn.utils.parametrizations import weight_norm
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from rnnlib import diagnose, record
from rnnlib.probe.checks import CHECKS

pytestmark = pytest.mark.filterwarnings("error", "ignore:Using a target size")
B, T, H = 4, 12, 8
LENGTHS, LABELS = torch.tensor([7, 12, 3, 9]), torch.tensor([0, 2, 1, 2])
MASK = torch.arange(T) < LENGTHS[:, None]
ROWS = torch.arange(B)


class Net(nn.Module):
    """A batch-first LSTM and a head, or other `parts`, with a function as its forward."""

    def __init__(self, forward, **parts):
        super().__init__()
        self.function = forward
        for name, part in ({"rnn": lstm(), "fc": nn.Linear(H, 3)} | parts).items():
            setattr(self, name, part)

    def forward(self, x):
        return self.function(self, x)

    def hs(self, x):
        return self.rnn(x)[0]

    def last(self, x):
        return self.fc(self.hs(x)[:, -1])

    def unpacked(self, x, lengths=LENGTHS):
        packed = pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
        return pad_packed_sequence(self.hs(packed), batch_first=True)[0]


lstm = partial(nn.LSTM, 3, H, batch_first=True)
both_ways = partial(nn.LSTM, 3, H // 2, batch_first=True, bidirectional=True)
table = partial(nn.Embedding, 20, 3)
CLASSES = {"loss": lambda logits: F.cross_entropy(logits, LABELS)}
PADDED, CAUSAL = {"lengths": LENGTHS}, {"causal": True}


def case(forward=Net.last, x=None, options=(), **parts):
    x = torch.randn(B, T, 3) if x is None else x
    return Net(forward, **parts), x, {"batch_dim": 0, **dict(options)}


def tokens(pad=0):
    return torch.randint(2, 20, (B, T)).where(MASK, pad)


def padded(pad=0.0):
    return torch.randn(B, T, 3).where(MASK[..., None], pad)


def filled(layer, value):
    for weights in layer.parameters():
        nn.init.constant_(weights, value)
    return layer


def latching():
    layer = nn.RNN(3, H, batch_first=True)
    layer.weight_hh_l0.data[:6, :6] = 10 * torch.eye(6)
    return layer


def by_hand(m, x, carry=True):
    h = c = x.new_zeros(len(x), H)
    for step in x.unbind(1):
        i, f, g, o = m.rnn(torch.cat([step, h * carry], 1)).chunk(4, 1)
        c = f.sigmoid() * c * carry + i.sigmoid() * g.tanh()
        h = o.sigmoid() * c.tanh()
    return m.fc(h)


def sorting(m, x):
    lengths, order = LENGTHS.sort(descending=True)
    return m.fc(m.unpacked(x[order], lengths)[ROWS, lengths - 1]), order


def masked_mean(hs, mask):
    return (hs * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def keeping(m, x, keep):
    hs, h = m.rnn(x, m.h)
    keep(m, h)
    return m.fc(hs[:, -1])


def stateful(keep):
    gru = nn.GRU(3, H, batch_first=True)
    return case(partial(keeping, keep=keep), rnn=gru, h=torch.zeros(1, B, H))


def converted(dtype):
    model, x, options = case(x=padded(), options=PADDED | CAUSAL, forward=lambda m, x: m.hs(x))
    return model.to(dtype), x.to(dtype), options


def regressor(loss):
    return case(options={"loss": lambda y: loss(y, LABELS.float())}, fc=nn.Linear(H, 1))


@dataclass
class Result:
    state: torch.Tensor
    logits: torch.Tensor


SOUND = {
    "a batch of one": lambda: case(x=torch.randn(1, T, 3)),
    "a batch of one, squeezed": lambda: case(
        lambda m, x: m.last(x).sum(1).squeeze(), torch.randn(1, T, 3)
    ),
    "identical examples": lambda: case(x=torch.randn(T, 3).expand(B, T, 3)),
    "a batch of ones": lambda: case(x=torch.ones(B, T, 3), options=CLASSES),
    "one step": lambda: case(x=torch.randn(B, 1, 3), options=CLASSES | CAUSAL),
    "batch norm, one example": lambda: case(
        lambda m, x: m.norm(m.last(x)), torch.randn(1, T, 3), norm=nn.BatchNorm1d(3)
    ),
    "bits": lambda: case(
        lambda m, x: m.last(m.table(x)), torch.randint(2, (B, T)), table=nn.Embedding(2, 3)
    ),
    "positive inputs": lambda: case(lambda m, x: m.last(x.log()), torch.rand(B, T, 3) + 0.01),
    "flat by example": lambda: case(
        lambda m, x: m.fc(m.hs(x)).flatten(0, 1), padded(), PADDED | CAUSAL, fc=nn.Linear(H, B)
    ),
    "flat by step": lambda: case(
        lambda m, x: m.hs(x).transpose(0, 1).flatten(0, 1), padded(), PADDED | CAUSAL
    ),
    "classes in the middle": lambda: case(
        lambda m, x: m.fc(m.hs(x)).mT, padded(), PADDED | CAUSAL, fc=nn.Linear(H, T)
    ),
    "real steps only": lambda: case(lambda m, x: m.hs(x)[MASK], padded(), PADDED | CAUSAL),
    "a list of steps": lambda: case(lambda m, x: list(m.hs(x).unbind(1)), options=CAUSAL),
    "a list of examples": lambda: case(
        lambda m, x: [hs[:n] for hs, n in zip(m.hs(x), LENGTHS, strict=True)], padded(), PADDED
    ),
    "a loss first": lambda: case(lambda m, x: {"loss": m.last(x).mean(), "logits": m.last(x)}),
    "a state first": lambda: case(
        lambda m, x: Result(m.hs(x)[:, -1], m.fc(m.hs(x)[ROWS, LENGTHS - 1])),
        padded(),
        PADDED | {"loss": lambda result: F.cross_entropy(result.logits, LABELS)},
    ),
    "a distribution": lambda: case(lambda m, x: torch.distributions.Normal(m.last(x), 1)),
    "classes ruled out": lambda: case(
        lambda m, x: m.last(x).masked_fill(torch.tensor([True, False, False]), -torch.inf)
    ),
    "channels first": lambda: case(lambda m, x: m.hs(x.mT).mT, torch.randn(B, 3, T), CAUSAL),
    "a shift inside": lambda: case(lambda m, x: m.hs(x[:, :-1]), options=CAUSAL),
    "each step predicted from those before": lambda: case(
        lambda m, x: m.hs(F.pad(x, (0, 0, 1, -1))), options=CAUSAL
    ),
    "normalised weights": lambda: case(options=CLASSES, rnn=weight_norm(lstm(), "weight_hh_l0")),
    "an RNN with some units latched": lambda: case(rnn=latching()),
    "pooled pairs, odd length": lambda: case(
        lambda m, x: m.last(F.avg_pool1d(x.mT, 2).mT), torch.randn(B, 13, 3)
    ),
    "the maximum over time": lambda: case(
        lambda m, x: m.hs(x).max(1).values, torch.randn(1, 200, 3)
    ),
    "read in reverse": lambda: case(lambda m, x: m.last(x.flip(1)), torch.randn(B, 100, 3)),
    "both ways, first step": lambda: case(
        lambda m, x: m.hs(x)[:, 0], torch.randn(B, 100, 3), rnn=both_ways()
    ),
    "a learned start, long forgotten": lambda: case(
        lambda m, x: m.fc(m.rnn(x, m.start.expand(1, B, H).contiguous())[0][:, -1]),
        torch.randn(B, 300, 3),
        CLASSES,
        rnn=nn.RNN(3, H, batch_first=True),
        start=nn.Parameter(torch.zeros(1, 1, H)),
    ),
    "a head that starts at zero": lambda: case(
        lambda m, x: x[:, -1] + m.last(x), options=CLASSES, fc=filled(nn.Linear(H, 3), 0)
    ),
    "a head that is not called": lambda: case(options=CLASSES, spare=nn.Linear(H, 2)),
    "a head for another loss": lambda: case(
        lambda m, x: (m.last(x), m.spare(m.hs(x))),
        options={"loss": lambda result: F.cross_entropy(result[0], LABELS)},
        spare=nn.Linear(H, 2),
    ),
    "a frozen layer": lambda: case(options=CLASSES, rnn=lstm().requires_grad_(False)),
    "sparse gradients": lambda: case(
        lambda m, x: m.last(m.table(x)), tokens(), CLASSES, table=table(sparse=True)
    ),
    "a mask from the ids": lambda: case(
        lambda m, x: masked_mean(m.hs(m.table(x)), x != 1), tokens(1), PADDED, table=table()
    ),
    "lengths from the ids, not given": lambda: case(
        lambda m, x: m.unpacked(m.table(x), (x != 1).sum(1)), tokens(1), CAUSAL, table=table()
    ),
    "a mask held by the call": lambda: case(
        lambda m, x: masked_mean(m.hs(x), MASK), padded(), PADDED
    ),
    "a sum over unpacked zeros": lambda: case(
        lambda m, x: m.unpacked(x).sum(1), padded(), PADDED, rnn=both_ways()
    ),
    "a mask as long as the longest": lambda: case(
        lambda m, x: masked_mean(m.unpacked(x), MASK), padded(), PADDED, rnn=both_ways()
    ),
    "all padded, with no lengths": lambda: case(
        lambda m, x: m.hs(x)[ROWS, LENGTHS - 1], F.pad(padded(), (0, 0, 0, 9))
    ),
    "padded with -999": lambda: case(
        lambda m, x: m.hs(x)[ROWS, LENGTHS - 1], F.pad(padded(-999), (0, 0, 0, 20), value=-999)
    ),
    "padded with NaN": lambda: case(lambda m, x: m.unpacked(x), padded(torch.nan), PADDED | CAUSAL),
    "padded on the left": lambda: case(
        lambda m, x: m.unpacked(x.flip(1)).sum(1), padded().flip(1), PADDED
    ),
    "sorted, with its order": lambda: case(sorting, padded(), PADDED),
    "softmax only in evaluation": lambda: case(
        lambda m, x: m.last(x) if m.training else m.last(x).softmax(1), options=CLASSES
    ),
    "log_softmax twice": lambda: case(lambda m, x: m.last(x).log_softmax(1), options=CLASSES),
    "logits between 0 and 1": lambda: case(
        lambda m, x: by_hand(m, x) / 10 + 0.5, options=CLASSES, rnn=nn.Linear(3 + H, 4 * H)
    ),
    "a result kept to look at": lambda: stateful(lambda m, h: setattr(m, "shown", h)),
    "a ReLU RNN on large inputs": lambda: case(
        x=100 * torch.randn(B, T, 3), rnn=nn.RNN(3, H, nonlinearity="relu", batch_first=True)
    ),
    "a squeezed output": lambda: regressor(lambda y, t: F.mse_loss(y.squeeze(1), t)),
    "one target for all": lambda: regressor(lambda y, t: (y - t[:1]).abs().mean()),
    "a ranking loss": lambda: regressor(lambda y, t: ((y - y.T) * (t[:, None] - t)).relu().mean()),
    "the outputs' variance": lambda: regressor(lambda y, t: (y - y.squeeze()).square().mean()),
    "a contrastive loss": lambda: regressor(lambda y, t: F.cross_entropy(-((y - t) ** 2), ROWS)),
    "the nearest target": lambda: regressor(lambda y, t: (y - t).abs().amin(1).mean()),
    "an energy distance": lambda: regressor(
        lambda y, t: (y - t).abs().sum() - (y - y.squeeze()).abs().mean()
    ),
    "float16": partial(converted, torch.float16),
    "bfloat16": partial(converted, torch.bfloat16),
    "float64": partial(converted, torch.float64),
}
BROKEN = {
    "batch-mixing": [
        lambda: case(lambda m, x: m.fc(m.hs(x.view(T, B, 3))[-1]), rnn=nn.LSTM(3, H)),
        lambda: case(lambda m, x: m.hs(x.transpose(0, 1)).view(B, T, H), rnn=nn.LSTM(3, H)),
        lambda: case(lambda m, x: m.rnn(x)[1][0].view(B, H), rnn=both_ways()),
        lambda: case(lambda m, x: m.hs(x).flatten(0, 1), rnn=nn.LSTM(3, H)),
        lambda: case(lambda m, x: m.last(x - x.mean(0))),
        lambda: case(lambda m, x: m.last(x).log_softmax(0)),
        lambda: case(lambda m, x: sorting(m, x)[0], padded(), PADDED),
        lambda: case(lambda m, x: m.hs(x)[-1], torch.randn(T, T, 3)),
    ],
    "ignores-steps": [
        lambda: case(lambda m, x: m.hs(x)[:, -2]),
        lambda: case(lambda m, x: m.hs(x[:, :5]).max(1).values),
        lambda: case(lambda m, x: m.hs(x)[ROWS, LENGTHS - 2], padded(), PADDED),
        lambda: case(lambda m, x: m.hs(m.table(x))[:, 0], tokens(), table=table()),
        lambda: case(partial(by_hand, carry=False), rnn=nn.Linear(3 + H, 4 * H)),
        lambda: case(lambda m, x: [m.rnn(s)[0] for s in x.unbind(1)], rnn=nn.LSTMCell(3, H)),
    ],
    "future-leak": [
        lambda: case(lambda m, x: m.hs(x).flatten(0, 1), options=CAUSAL, rnn=both_ways()),
        lambda: case(lambda m, x: m.hs(F.avg_pool1d(x.mT, 3, 1, 1).mT), options=CAUSAL),
        lambda: case(lambda m, x: F.scaled_dot_product_attention(*[m.hs(x)] * 3), options=CAUSAL),
    ],
    "padding-changes-output": [
        lambda: case(lambda m, x: m.unpacked(x)[:, -1], padded(), PADDED),
        lambda: case(lambda m, x: m.unpacked(x).mean(1), padded(), PADDED),
        lambda: case(lambda m, x: m.hs(x), padded(), PADDED, rnn=both_ways()),
        lambda: case(lambda m, x: masked_mean(m.hs(x), MASK), padded(), PADDED, rnn=both_ways()),
        lambda: case(x=padded().flip(1), options=PADDED, forward=lambda m, x: m.hs(x).mean(1)),
    ],
    "saturated-gates": [
        lambda: case(x=255 * torch.rand(B, T, 3), rnn=nn.GRU(3, H, batch_first=True)),
        lambda: case(x=255 * torch.rand(B, T, 3), rnn=nn.RNN(3, H, batch_first=True)),
        lambda: case(x=1e6 * torch.rand(B, T, 3)),
        lambda: case(by_hand, 1000 * torch.rand(B, T, 3), rnn=nn.Linear(3 + H, 4 * H)),
    ],
    "softmax-before-loss": [
        lambda: case(lambda m, x: m.last(x).sigmoid(), options=CLASSES),
        lambda: case(lambda m, x: F.normalize(m.last(x).exp(), p=1), options=CLASSES),
        lambda: case(
            lambda m, x: m.last(x).softmax(1), options={"loss": lambda p: F.nll_loss(p, LABELS)}
        ),
    ],
    "loss-broadcasts": [
        lambda: regressor(F.mse_loss),
        lambda: regressor(lambda y, t: ((y - t) ** 2).mean()),
        lambda: regressor(lambda y, t: (t[:, None] - y.squeeze()).abs().sum()),
        lambda: regressor(lambda y, t: nn.HuberLoss()(y, t) + 0.1 * y.square().mean()),
    ],
    "no-gradient": [
        lambda: case(lambda m, x: m.layers[0](m.last(x)), None, CLASSES, layers=[nn.Linear(3, 3)]),
        lambda: case(lambda m, x: m.last(x).detach().requires_grad_(), options=CLASSES),
        lambda: case(lambda m, x: (m.cut(x), m.last(x))[1], options=CLASSES, cut=nn.Linear(3, 3)),
        lambda: case(options=CLASSES, rnn=filled(lstm(), 0), fc=filled(nn.Linear(H, 3), 0)),
        lambda: case(options=CLASSES, rnn=both_ways()),
        lambda: case(
            lambda m, x: (m.fc(m.hs(x)[:, -1].data), m.hs(x)),
            options={"loss": lambda result: F.cross_entropy(result[0], LABELS)},
        ),
    ],
    "state-not-detached": [
        lambda: stateful(lambda m, h: setattr(m, "h", h.clone())),
        lambda: stateful(lambda m, h: m.h.copy_(h)),
    ],
    "random-in-eval": [
        lambda: case(lambda m, x: nn.Dropout(0.2)(m.last(x))),
        lambda: case(lambda m, x: nn.Linear(H, 3)(m.hs(x)), padded(), PADDED),
        lambda: case(lambda m, x: m.last(x + np.random.rand())),
    ],
    "non-finite": [
        lambda: case(x=padded(torch.nan)),
        lambda: case(options={"loss": lambda y: F.mse_loss(y, torch.full_like(y, torch.nan))}),
        lambda: case(lambda m, x: m.last(x).where(x[:, 0] < 9, (-m.last(x).abs()).sqrt())),
    ],
}
CASES = [
    *(pytest.param(make, None, id=name) for name, make in SOUND.items()),
    *(pytest.param(make, code, id=code) for code, makers in BROKEN.items() for make in makers),
    *(pytest.param(make, seen.BROKEN.get(make)) for make in [*seen.BROKEN, *seen.SOUND]),
    pytest.param(unseen.loop_over_feature_count, "ignores-steps"),
]


def condition(model):
    """All that a user could see to have changed."""
    held = [t for m in model.modules() for t in vars(m).values() if torch.is_tensor(t)]
    tensors = [*model.parameters(), *model.buffers(), *held]
    grads = [w.grad for w in model.parameters() if w.grad is not None]
    return (
        [(id(t), t.tolist(), t.requires_grad, t.grad_fn) for t in tensors + grads],
        [(m.training, list(vars(m))) for m in model.modules()],
        (random.getstate(), str(np.random.get_state()), torch.get_rng_state().tolist()),
        torch.is_grad_enabled(),
    )


@pytest.mark.parametrize(("make", "code"), CASES)
def test_the_bug_is_found_alone_and_nothing_is_changed(make, code):
    torch.manual_seed(0)
    model, batch, options = make()
    before, values = condition(model), batch.clone()
    report = diagnose(model, batch, **options)
    assert [finding.code for finding in report] == [code] * bool(code)
    assert sorted([*dict(report), *report.passed, *report.not_checked]) == sorted(CHECKS)
    assert condition(model) == before
    torch.testing.assert_close(batch, values, equal_nan=True)


def test_every_check_can_pass():
    options = PADDED | CAUSAL | {"loss": lambda y: F.cross_entropy(y.mT, LABELS.expand(T, B).T)}
    model, x, options = case(lambda m, x: m.fc(m.hs(x)), padded(), options)
    for around in (torch.enable_grad, torch.no_grad, torch.inference_mode):
        with around():
            assert diagnose(model, x, **options).passed == list(CHECKS)


def test_the_report_names_the_arguments_that_it_lacked():
    model, x, options = case()
    text = " ".join(repr(diagnose(model, x, **options)).split())
    assert text.startswith("Found nothing. 6 of the 11 checks were made. Not checked, ")
    assert all(f"Give {name}=" in text for name in ("causal", "lengths", "loss"))


def test_a_loss_that_needs_targets_is_refused():
    model, x, options = case()
    with pytest.raises(TypeError, match=r"'target'.*loss=lambda output"):
        diagnose(model, x, **options | {"loss": F.cross_entropy})


def test_a_finding_says_where_reading_stops():
    model, x, options = case(lambda m, x: m.hs(x)[:, 4])
    ((_, message),) = diagnose(model, x, **options)
    assert "the last 7 steps" in message and message.endswith("See lesson 18.")


@pytest.mark.parametrize("layers", [1, 2])
@pytest.mark.parametrize(
    "read", [lambda m, x: m.hs(x)[:, -1], lambda m, x: m.unpacked(x)[ROWS, LENGTHS - 1]]
)
def test_the_advice_for_a_padded_bidirectional_layer_works_as_written(read, layers):
    model, x, options = case(
        lambda m, x: m.fc(read(m, x)), padded(), PADDED | CLASSES, rnn=both_ways(layers)
    )
    found = dict(diagnose(model, x, **options))
    assert "backward direction" in found["no-gradient"] and "detach" not in found["no-gradient"]
    (advised,) = {re.search(r"torch\.cat\(.*?\)", message)[0] for message in found.values()}

    def fixed(m, x):
        packed = pack_padded_sequence(x, LENGTHS, batch_first=True, enforce_sorted=False)
        return m.fc(eval(advised, {"torch": torch, "h_n": m.rnn(packed)[1][0]}))

    model.function = fixed
    assert {"padding-changes-output", "no-gradient"} <= {*diagnose(model, x, **options).passed}


@pytest.mark.parametrize("error", [KeyboardInterrupt, RuntimeError])
@pytest.mark.parametrize("at", [0, 3, 11])
def test_nothing_is_changed_when_the_model_raises(error, at):
    calls = iter(range(99))

    def forward(m, x):
        m.kept = m.norm(F.dropout(m.last(x), training=m.training))
        if next(calls) == at:
            raise error("<b>")
        return m.kept

    model, x, options = case(forward, options=CLASSES, norm=nn.BatchNorm1d(3))
    model.rnn.eval()
    before = condition(model)
    if at and error is RuntimeError:
        assert "raised RuntimeError: <b>" in " ".join(repr(diagnose(model, x, **options)).split())
    else:
        with pytest.raises(error, match="<b>"):
            diagnose(model, x, **options)
    assert condition(model) == before


def test_a_training_step_that_is_under_way_can_go_on():
    model, x, options = stateful(lambda m, h: setattr(m, "h", h))
    model.fc(torch.ones(H)).sum().backward()
    loss, before = model(x).sum(), condition(model)
    with record(model) as runs:
        assert list(dict(diagnose(model, x, **options | CLASSES))) == ["state-not-detached"]
    assert condition(model) == before and not runs
    loss.backward()


def test_a_state_outside_the_model_is_no_evidence():
    model, x, options = case()
    offsets = iter(range(99))
    report = diagnose(model, x, call=lambda x: model(x + next(offsets) / 10), **options)
    assert not report and "outside the model" in report.not_checked["batch-mixing"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": len}, "takes a PyTorch module"),
        ({"batch": (MASK, LENGTHS)}, "should be one tensor"),
        ({"batch_dim": 3}, "batch_dim should be from 0 to 2"),
        ({"time_dim": 0}, "should differ"),
        ({"lengths": [3, 4]}, "lengths should be 4 numbers"),
        ({"lengths": [3, 4, 5, 13]}, "the batch has 12 steps"),
        ({"call": lambda x: x}, "another model"),
    ],
)
def test_bad_arguments_are_refused(change, message):
    model, x, options = case()
    with pytest.raises((TypeError, ValueError), match=message):
        diagnose(**{"model": model, "batch": x} | options | change)


def test_the_advice_on_padding_works_when_it_is_followed_to_the_letter():
    class Padded(nn.Module):
        def __init__(self):
            super().__init__()
            self.gru = nn.GRU(3, 4, batch_first=True)

        def forward(self, x):
            return self.gru(x)[0][:, -1]

    class Packed(Padded):
        def forward(self, x, lengths, *unused, scale=1):
            pack = nn.utils.rnn.pack_padded_sequence
            return self.gru(pack(x, lengths, enforce_sorted=False, batch_first=True))[1][-1]

    torch.manual_seed(0)
    lengths, model = torch.tensor([3, 6, 4]), Packed()
    x = torch.randn(3, 6, 3) * (torch.arange(6) < lengths[:, None])[..., None]
    (finding,) = diagnose(Padded(), x, batch_dim=0, lengths=lengths)
    assert "enforce_sorted=False" in finding.message and "call=lambda" in finding.message
    with pytest.raises(TypeError, match=r"Add call=lambda x: model\(x, lengths\)\."):
        diagnose(model, x, batch_dim=0, lengths=lengths)
    assert not diagnose(model, x, batch_dim=0, lengths=lengths, call=lambda x: model(x, lengths))
