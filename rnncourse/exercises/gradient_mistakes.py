"""Mistakes that the backward passes of the RNN and the LSTM have in common."""

from rnncourse.checker.exercise import Mistake

DH_DROPPED = Mistake(
    "dh not handed back",
    "dhs[t] + dh_later => dhs[t]",
    "Your last step is right and the earlier ones are not: the gradient that reaches h from step "
    "t+1 is being dropped.",
)

BPTT_MISTAKES = [
    DH_DROPPED,
    Mistake(
        "only the last loss",
        "dhs[t] + dh_later => dhs[t] if t == len(xs) - 1 else dh_later",
        "Only the last step's `dhs` is used. Every step has a gradient from above, to add to the "
        "one from later.",
    ),
    Mistake(
        "dhs changed in place",
        "dh = dhs[t] + dh_later => dh = dhs[t]; dh += dh_later",
        "The numbers are right, but `dhs[t]` is a view into the caller's array, and you add to "
        "it in place.",
    ),
    Mistake(
        "forward order",
        "reversed(range(len(xs))) => range(len(xs))",
        "Your loop runs from the first step to the last. The gradient travels the other way.",
    ),
    Mistake(
        "first step skipped",
        "reversed(range(len(xs))) => range(len(xs) - 1, 0, -1)",
        "Your loop stops before step 0.",
    ),
    Mistake(
        "wraps round",
        " if t > 0 else h0 =>",
        "At step 0 your previous h is the one at index -1, which is the last of all. It should "
        "be `h0`.",
    ),
    Mistake(
        "h0 taken as zero",
        "else h0 => else np.zeros(h0.shape)",
        "At step 0 you take the previous h to be zero. It is `h0`.",
    ),
    Mistake(
        "dxs reversed",
        "return dxs => return dxs[::-1]",
        "`dxs` is in the order in which you computed it, last step first. Put it in the order of "
        "time.",
    ),
    Mistake(
        "mean over time",
        " step_grads[name] =>  step_grads[name] / len(xs)",
        "The weights' gradients are averaged over the steps. They should be summed.",
    ),
]
