"""A well-smoothed n-gram model: the baseline that a network has to beat."""

from typing import NamedTuple

import numpy as np

from rnnlib.arrays import Array, expect_counts, expect_ids


class _Table(NamedTuple):
    """The runs of one length. A key is `size * (the row of all but the last id) + that id`."""

    keys: Array  # sorted
    own_share: Array  # of each run, in the probability of what follows its context
    spare_share: Array  # of each context, handed on to the next shorter one


class KneserNey:
    """Interpolated Kneser-Ney smoothing with three discounts (Chen and Goodman, 1998).

    It predicts each of `size` ids from the `order - 1` before it. Every count gives up a little,
    and what is given up is shared out as the next shorter context would share it.
    """

    def __init__(self, ids: Array, size: int, order: int = 7) -> None:
        expect_counts(size=size, order=order, ids=len(ids))
        expect_ids("ids", ids, size)
        self.size = size
        self._tables: list[_Table] = []
        keys, rows = np.unique(np.asarray(ids, np.int64), return_inverse=True)
        contexts = 1
        for _ in range(order - 1):
            # Rolling joins the text's end to its start, so that every position has a context.
            longer, seen_at, longer_rows = np.unique(np.roll(rows, 1) * size + ids, True, True)
            # A shorter run is counted once for each different id that came before it.
            self._add_table(keys, np.bincount(rows[seen_at]), contexts)
            keys, rows, contexts = longer, longer_rows, len(keys)
        self._add_table(keys, np.bincount(rows), contexts)

    def losses(self, ids: Array) -> Array:
        """Return the cross-entropy of each id in nats, given those before it."""
        expect_ids("ids", ids, self.size)
        chance = np.full(len(ids), 1 / self.size)
        context = np.zeros(len(ids), np.int64)  # a row of the last table, or -1 if never seen
        for table in self._tables:
            keys = context * self.size + ids
            rows = np.searchsorted(table.keys, keys).clip(max=len(table.keys) - 1)
            seen = table.keys[rows] == keys
            mixed = seen * table.own_share[rows] + table.spare_share[context] * chance
            chance = np.where(context >= 0, mixed, chance)
            context = np.concatenate([[-1], np.where(seen, rows, -1)])[:-1]
        return -np.log(chance)

    def _add_table(self, keys: Array, counts: Array, contexts: int) -> None:
        given_up = _discounts(counts)[counts.clip(max=3) - 1]
        context = keys // self.size
        totals = np.bincount(context, counts, contexts)
        spare = np.bincount(context, given_up, contexts) / totals
        self._tables.append(_Table(keys, (counts - given_up) / totals[context], spare))


def _discounts(counts: Array) -> Array:
    """Return what a count of 1, of 2, and of 3 or more gives up."""
    how_many = np.bincount(counts.clip(max=5), minlength=5)[1:5].clip(min=1)
    count = np.arange(1, 4)
    scale = how_many[0] / (how_many[0] + 2 * how_many[1])
    return (count - (count + 1) * scale * how_many[1:] / how_many[:-1]).clip(0.1, count - 0.1)
