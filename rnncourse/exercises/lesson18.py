"""Lesson 18: a classifier, from its data to its score."""

# A comment beside `Words` would be shown in its solution.
# mypy: disable-error-code="type-arg"

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import Dataset

from rnncourse.checker.draws import Draw
from rnncourse.checker.exercise import Answer, Exercise, InvalidResult, Mistake
from rnnlib.arrays import Array

Batch = tuple[Tensor, Tensor, Tensor]
CLASSES = 3


class Words(Dataset):
    """Each word as a tensor of its letters' ids, with its label."""

    def __init__(self, pairs: list[tuple[str, int]], letters: dict[str, int]) -> None:
        self.pairs, self.letters = pairs, letters

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        word, label = self.pairs[index]
        return torch.tensor([self.letters.get(letter, 1) for letter in word]), label


def collate(examples: list[tuple[Tensor, int]]) -> Batch:
    """Return padded ids (batch, time), the lengths and the labels."""
    words = [ids for ids, label in examples]
    lengths = torch.tensor([len(ids) for ids in words])
    labels = torch.tensor([label for ids, label in examples])
    return pad_sequence(words, batch_first=True), lengths, labels


def last_real_step(output: Tensor, lengths: Tensor) -> Tensor:
    """Return each word's `h` after its last letter."""
    return output[torch.arange(len(output)), lengths - 1]


def train_epoch(model: nn.Module, loader: Iterable[Batch], optimizer: Any) -> list[float]:
    """Make one update for each batch, and return their losses."""
    model.train()
    losses = []
    for ids, lengths, labels in loader:
        loss = F.cross_entropy(model(ids, lengths), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def evaluate(model: nn.Module, loader: Iterable[Batch]) -> tuple[float, float]:
    """Return the mean loss of a word, and the fraction of the words that are right."""
    model.eval()
    loss, right, count = 0.0, 0.0, 0
    with torch.no_grad():
        for ids, lengths, labels in loader:
            logits = model(ids, lengths)
            loss += F.cross_entropy(logits, labels, reduction="sum").item()
            right += (logits.argmax(dim=1) == labels).sum().item()
            count += len(labels)
    return loss / count, right / count


def leaks(model: nn.Module, ids: Tensor, lengths: Tensor) -> bool:
    """Say whether any word's logits depend on the other words of its batch."""
    model.eval()
    together = model(ids, lengths)
    alone = torch.cat([model(ids[k : k + 1], lengths[k : k + 1]) for k in range(len(ids))])
    return not torch.allclose(together, alone, atol=1e-4)


class _Suspect(nn.Module):
    """A classifier in training mode, with one trait that a test for leaks may miss or blame."""

    def __init__(self, trait: Callable[["_Suspect", Tensor, Tensor], Tensor]) -> None:
        super().__init__()
        self.trait, self.rng = trait, np.random.default_rng(0)

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        sums = ids.cumsum(dim=1)[torch.arange(len(ids)), lengths - 1]
        return self.trait(self, sums[:, None] * torch.arange(CLASSES) / 10, ids)

    def dropout(self, logits: Tensor) -> Tensor:
        kept = self.rng.random((*logits.shape, 100)) > 0.3 * self.training
        return logits * logits.new_tensor(kept.mean(axis=-1))


_TRAITS: dict[str, Callable[[_Suspect, Tensor, Tensor], Tensor]] = {
    "a sound model": lambda m, y, ids: y,
    "a model with dropout": lambda m, y, ids: m.dropout(y),
    "a model with rounding errors": lambda m, y, ids: y + 2e-7 * (len(y) > 1),
    "a model that reads only its padding": lambda m, y, ids: y + ids.shape[1],
    "a model that reads earlier words": lambda m, y, ids: y.cumsum(dim=0),
    "a model that reads later words": lambda m, y, ids: y.flip(0).cumsum(dim=0).flip(0),
    "a model that subtracts the batch's mean": lambda m, y, ids: y - y.mean(dim=0),
}


def _padded_words(draw: Draw) -> tuple[Tensor, Tensor]:
    lengths = torch.tensor([2, 4 + draw.time, 3, 1])
    return pad_sequence([torch.tensor(draw.ids(3, n) + 3) for n in lengths.tolist()], True), lengths


def _observe_leaks(answer: Answer, ids: Tensor, lengths: Tensor) -> dict[str, Any]:
    found = {}
    for name, trait in _TRAITS.items():
        result = answer(_Suspect(trait), ids.clone(), lengths.clone())
        result = result.tolist() if isinstance(result, Tensor | np.generic) else result
        if not isinstance(result, bool):
            raise InvalidResult("Return True or False.")
        found[name] = result
    return found


class _ToyClassifier(nn.Module):
    """A classifier that records the mode in which it is called."""

    def __init__(self, training: bool) -> None:
        super().__init__()
        table = np.random.default_rng(0).normal(size=(6, CLASSES))
        table[np.arange(6), np.arange(6) % CLASSES] += 1  # so that it is often right
        self.table, self.modes = nn.Parameter(torch.tensor(table)), list[tuple[bool, bool]]()
        self.train(training)

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        self.modes.append((self.training, torch.is_grad_enabled()))
        return self.table[ids].sum(dim=1) / lengths[:, None]


def _batches(ids: Array) -> list[Batch]:
    """The last is smaller, as a loader's usually is."""
    parts = torch.tensor(ids).split(len(ids) * 3 // 7)
    return [(part, torch.full((len(part),), ids.shape[1]), part[:, 0] % CLASSES) for part in parts]


def _toy_data(draw: Draw) -> tuple[Array]:
    return (draw.ids(6, 14 + draw.batch, draw.time + 1),)


def _observe_training(answer: Answer, ids: Array) -> dict[str, Any]:
    model = _ToyClassifier(training=False)
    losses = answer(model, _batches(ids), torch.optim.SGD(model.parameters(), lr=0.5))
    if not isinstance(losses, list) or any(map(torch.is_tensor, losses)):
        raise InvalidResult("Return a list with each batch's `loss.item()`, a plain number.")
    return {
        "the losses": losses,
        "the number of batches read in evaluation mode": sum(not mode for mode, _ in model.modes),
        "the weights at the end": model.table.detach().numpy(),
    }


def _observe_scoring(answer: Answer, ids: Array) -> dict[str, Any]:
    model = _ToyClassifier(training=True)
    scores = answer(model, _batches(ids))
    if not isinstance(scores, tuple | list) or len(scores) != 2:
        raise InvalidResult("Return two numbers: the mean loss, and the fraction that are right.")
    return {
        "the loss": torch.as_tensor(scores[0]).item(),
        "the accuracy": torch.as_tensor(scores[1]).item(),
        "the number of batches read in training mode": sum(mode for mode, _ in model.modes),
        "the number of batches read with gradients on": sum(on for _, on in model.modes),
    }


def _observe_words(answer: Answer, words: list[str]) -> dict[str, Any]:
    data = answer([(word, k % CLASSES) for k, word in enumerate(words)], {"a": 2, "b": 3, "c": 4})
    first, last = data[0], data[len(words) - 1]
    if not isinstance(first, tuple | list) or len(first) != 2 or not torch.is_tensor(first[0]):
        raise InvalidResult("An example should be a pair: a tensor of ids, and the label.")
    if first[0].is_floating_point():
        raise InvalidResult(
            "The ids should be whole numbers. Use `torch.tensor`, with a small t.", "float ids"
        )
    return {"the length": len(data), "the first ids": first[0], "the last ids": last[0]} | {
        "the last label": int(last[1])
    }


def _lengths(draw: Draw) -> list[int]:
    return [1 + (k + draw.inputs) % (draw.time + 1) for k in range(draw.batch + 1)]


def _padded_states(draw: Draw) -> tuple[Tensor, Tensor]:
    lengths = _lengths(draw)
    states = draw.normal(len(lengths), max(lengths), draw.hidden)
    return torch.tensor(states, requires_grad=True), torch.tensor(lengths)


EXERCISES = [
    Exercise(
        Words,
        lambda d: (["".join(d.rng.choice(list("abc"), n)) + "éa" for n in _lengths(d)],),
        observe=_observe_words,
        mistakes=[
            Mistake(
                "unknown read as padding",
                "get(letter, 1) => get(letter, 0)",
                "An unknown letter gets the id 0, which is kept for padding. Give it 1.",
            ),
            Mistake(
                "unknown dropped",
                "for letter in word] => for letter in word if letter in self.letters]",
                "An unknown letter is left out. Give it the id 1.",
            ),
        ],
    ),
    Exercise(
        collate,
        lambda d: ([(torch.tensor(d.ids(7, n) + 1), k) for k, n in enumerate(_lengths(d))],),
        outputs="ids, lengths, labels",
        mistakes=[
            Mistake(
                "time first",
                ", batch_first=True => ",
                "Each word is a column. In this lesson it is a row: pass `batch_first=True`.",
            ),
            Mistake(
                "padded lengths",
                "len(ids) for => max(map(len, words)) for",
                "Your lengths include the padding. Measure the words before you pad them.",
            ),
            Mistake(
                "padded with the unknown id",
                "batch_first=True => batch_first=True, padding_value=1",
                "You pad with 1, which stands for an unknown letter. Padding is 0.",
            ),
        ],
    ),
    Exercise(
        last_real_step,
        _padded_states,
        mistakes=[
            Mistake(
                "last column",
                "torch.arange(len(output)), lengths - 1 => :, -1",
                "That is the batch's last step. A short word has read padding by then.",
            ),
            Mistake(
                "every pairing",
                "torch.arange(len(output)) => :",
                "With `:` you get every word at every word's last step. Pair each row with its own "
                "length, by `torch.arange`.",
            ),
            Mistake(
                "one step late",
                "lengths - 1 => lengths.clamp(max=output.shape[1] - 1)",
                "That is one step too late. A word of 3 letters fills steps 0, 1 and 2.",
            ),
        ],
    ),
    Exercise(
        train_epoch,
        _toy_data,
        observe=_observe_training,
        mistakes=[
            Mistake(
                "left in evaluation mode",
                "model.train() => pass",
                "After scoring, the model is in evaluation mode, with dropout off. Call "
                "`model.train()` first.",
                proved_by="the number of batches read in evaluation mode",
            ),
            Mistake(
                "no zero_grad",
                "optimizer.zero_grad() => pass",
                "The gradients of earlier batches are still there, and the new are added to them.",
            ),
            Mistake("no step", "optimizer.step() => pass", "The weights never change."),
            Mistake(
                "softmax twice",
                "lengths), labels) => lengths).softmax(dim=1), labels)",
                "`cross_entropy` applies a softmax itself. Give it the logits as they are.",
            ),
        ],
    ),
    Exercise(
        evaluate,
        _toy_data,
        observe=_observe_scoring,
        mistakes=[
            Mistake(
                "dropout left on",
                "model.eval() => pass",
                "The model is still in training mode, so dropout would spoil the score. Call "
                "`model.eval()` first.",
                proved_by="the number of batches read in training mode",
            ),
            Mistake(
                "gradients kept",
                "torch.no_grad() => torch.enable_grad()",
                "With gradients on, PyTorch records every step for a backward pass that "
                "never comes. Work inside `with torch.no_grad():`.",
                proved_by="the number of batches read with gradients on",
            ),
            Mistake(
                "mean of the batches' means",
                [
                    ', reduction="sum" => ',
                    ".sum().item() => .double().mean().item()",
                    "+= len(labels) => += 1",
                ],
                "You average each batch, and then the batches. The last batch is smaller, so its "
                "words count for too much. Add up over the words, and divide once.",
            ),
            Mistake(
                "means divided again",
                ', reduction="sum" => ',
                'Each batch\'s loss is already a mean. Ask for `reduction="sum"`.',
            ),
            Mistake(
                "a percentage",
                "right / count => 100 * right / count",
                "Your accuracy is a percentage. Return a fraction.",
            ),
            Mistake(
                "sum over the batches",
                "loss / count => loss / len(loader)",
                "You divide the summed loss by the number of batches, and not of words.",
            ),
            Mistake(
                "mean of the batches' losses",
                [', reduction="sum" => ', "loss / count => loss / len(loader)"],
                "You average the batches' mean losses. The last batch is smaller, so add up "
                "over the words.",
            ),
            Mistake(
                "accuracy over the batches",
                "right / count => right / len(loader)",
                "You divide the number that are right by the number of batches, and not of words.",
            ),
        ],
    ),
    Exercise(
        leaks,
        _padded_words,
        observe=_observe_leaks,
        mistakes=[
            Mistake(
                "dropout blamed",
                "model.eval() => pass",
                "Dropout makes any two runs differ, and you take that for a leak. Call "
                "`model.eval()` first.",
            ),
            Mistake(
                "padding blamed",
                "ids[k : k + 1] => ids[k : k + 1, : lengths[k]]",
                "You change a word's padding as well as the other words, so you cannot tell which "
                "mattered. Keep each row as it is.",
            ),
            Mistake(
                "rounding blamed",
                ", atol=1e-4 => ",
                "Batches of different sizes are rounded differently. Allow a small difference, "
                "such as `atol=1e-4`.",
            ),
            Mistake(
                "first word only",
                "together, alone, => together[0], alone[0],",
                "You miss a leak that runs from earlier words to later ones. Look at every word.",
            ),
        ],
    ),
]
