# %% tags=["variant"]
def variant(pick):
    centre = pick("mean", "median")
    return {
        "centre": centre,
        "other": "median" if centre == "mean" else "mean",
        "floor": pick(0.05, 0.1, 0.15, 0.2, 0.25, 0.3),
        "lead": pick(2, 3, 4, 5),
        "stride": pick(2, 3),
        "recent": pick(0.55, 0.6, 0.65, 0.7, 0.75, 0.8),
        "short": pick(0.6, 0.65, 0.7, 0.75, 0.8, 0.85),
        "delay": pick(7, 8, 9),
        "town": pick(*range(100, 1000)),
    }


# %% [markdown]
r"""
# Assignment 5. A forecast worth having

**Can your LSTM beat a baseline, and can you show that it has?**

A town's water company must order its supply some hours ahead. Ordering too little costs more than ordering too much. You will build the tools to judge a forecast of demand, and then design a model of your own.

*About four hours, after lesson 19. 100 points.*

Write answers 1 to 4 in NumPy, in place of `raise NotImplementedError()`, and leave each `def` line as it is. The `check` below it tries a few cases. Your mark comes from other cases of the same kinds. Part 5 is open, and a person marks it. The numbers were drawn for your class, so they differ from any that you find elsewhere.

First put your name and student ID between the quotation marks.
"""

# %% tags=["setup"]
import numpy as np

# %%
import torch
from torch import nn

from rnnlib.classroom import Checks

check = Checks("a5_forecast.checks")

# %% [markdown]
r"""
The data is made up. Demand follows the time of day, and a slow trend. When it is high the town's tanks run low, and refilling them raises the demand again some hours later.
"""


# %%
def water_demand(hours=6000):
    rng, demand = np.random.default_rng(DRAWN.town), np.zeros(hours)
    for t in range(hours):
        refill = 1.5 * (t >= DRAWN.delay and demand[t - DRAWN.delay] > 1)
        demand[t] = np.sin(2 * np.pi * t / 24) - 0.3 + refill + 0.3 * rng.normal()
    return 50 + 0.002 * np.arange(hours) + 10 * demand


demand = water_demand()

# %% [markdown]
r"""
## 1. Examples

The first window starts at step 0, and each of the others DRAWN.stride steps after the one before. A window's target is the single value DRAWN.lead steps after its **last** value. Make every window that has a target.
"""


# %% tags=["answer"]
def lead_examples(series, window):
    """Return inputs (examples, window), and targets (examples,)."""
    ### BEGIN SOLUTION
    ends = np.arange(window - 1, len(series) - DRAWN.lead, DRAWN.stride)
    inputs = np.array([series[end + 1 - window : end + 1] for end in ends])
    return inputs, series[ends + DRAWN.lead]
    ### END SOLUTION


# %% tags=["hidden"]
from rnnlib.classroom import Question
from rnnlib.exercises import Mistake

Question(
    lead_examples,
    15,
    lambda d: (d.normal(20 + 3 * d.time + d.batch), d.inputs + 1),
    outputs="inputs, targets",
    slips=[
        Mistake(
            "target a step early",
            "ends + DRAWN.lead] => ends + DRAWN.lead - 1]",
            "Your targets come one step too early. Count from the window's last value.",
        ),
        Mistake(
            "every step",
            "DRAWN.lead, DRAWN.stride) => DRAWN.lead)",
            "You start a window at every step.",
        ),
    ],
)

# %% [markdown]
r"""
## 2. Scaling that follows the level

The demand drifts, so we scale each window by itself. Its centre is its **DRAWN.centre**. Its spread is the *mean absolute deviation*, which is the mean distance of its values from that centre, plus DRAWN.floor, so that a flat window does not divide by zero. Subtract the centre, and divide by the spread.
"""


# %% tags=["answer"]
def scale_each(inputs):
    """Return the scaled windows (examples, window), and their centres and spreads (examples,)."""
    ### BEGIN SOLUTION
    centres = np.DRAWN.centre(inputs, axis=1)
    distances = inputs - centres[:, None]
    spreads = np.abs(distances).mean(axis=1) + DRAWN.floor
    return distances / spreads[:, None], centres, spreads
    ### END SOLUTION


# %% tags=["hidden"]
Question(
    scale_each,
    15,
    lambda d: (3 + d.data(d.batch, d.inputs + 2),),
    outputs="scaled, centres, spreads",
    slips=[
        Mistake("no floor", " + DRAWN.floor => ", "Your spreads lack the amount that is added."),
        Mistake(
            "standard deviation",
            "np.abs(distances).mean(axis=1) => inputs.std(axis=1)",
            "You use the standard deviation. The question asks for the mean distance.",
        ),
        Mistake(
            "the other average",
            "np.DRAWN.centre(inputs => np.DRAWN.other(inputs",
            "Your centre is the DRAWN.other, where the question asks for the DRAWN.centre.",
        ),
    ],
)

# %% [markdown]
r"""
## 3. The baseline

A *season* is the number of steps after which the pattern repeats, and the target lies DRAWN.lead steps after a window's last value. Take the value one season before the **target**, and the value two seasons before it. Give the more recent a weight of DRAWN.recent, and the other the rest. Both are always in the window.
"""


# %% tags=["answer"]
def two_seasons(inputs, season):
    """Return an array with a forecast for each window, (examples,)."""
    ### BEGIN SOLUTION
    target = inputs.shape[1] - 1 + DRAWN.lead
    newer, older = inputs[:, target - season], inputs[:, target - 2 * season]
    return DRAWN.recent * newer + (1 - DRAWN.recent) * older
    ### END SOLUTION


# %% tags=["hidden"]
Question(
    two_seasons,
    10,
    lambda d: (d.normal(d.batch, 2 * d.inputs + 12 + d.time), d.inputs + 5),
    outputs="forecasts",
    slips=[
        Mistake(
            "counted from the window's end",
            " - 1 + DRAWN.lead =>  - 1",
            "You count the seasons back from the window's last value. Count from the target.",
        ),
        Mistake(
            "weights swapped",
            "newer, older = => older, newer =",
            "The older season has the larger weight.",
        ),
    ],
)

# %% [markdown]
r"""
## 4. What an error costs

Each unit by which a forecast falls short of the target costs DRAWN.short. Each unit by which it is over costs $1 - DRAWN.short$. Return the mean cost of the forecasts, and their *skill*, which is $1 - \text{mean cost} / \text{mean cost of the baseline}$. A skill above 0 beats the baseline.
"""


# %% tags=["answer"]
def cost_and_skill(forecasts, baseline, targets):
    """Each argument is (examples,). Return two numbers."""
    ### BEGIN SOLUTION
    short = targets - np.stack([forecasts, baseline])
    costs = np.where(short > 0, DRAWN.short * short, (DRAWN.short - 1) * short).mean(axis=1)
    return costs[0], 1 - costs[0] / costs[1]
    ### END SOLUTION


# %% tags=["hidden"]
Question(
    cost_and_skill,
    10,
    lambda d: tuple(d.normal(3, 10 + d.batch + d.time)),
    outputs="cost, skill",
    slips=[
        Mistake(
            "costs swapped",
            "short = targets - np.stack([forecasts, baseline]) => "
            "short = np.stack([forecasts, baseline]) - targets",
            "You charge more for ordering too much. It is falling short that costs more.",
        ),
        Mistake("ratio, not skill", "1 - costs[0] => costs[0]", "Your skill is not taken from 1."),
    ],
)

# %% [markdown]
r"""
## The project

Build an LSTM that beats `two_seasons` on the test part. The cells below run a first attempt, which is not trained at all. Add cells of your own after them, and use your functions, lesson 19, and anything in PyTorch. If your model reads another length of window, give that length to `report`. Make every choice on the validation part, and call `report` on the test part only when you have finished.
"""


# %%
class FirstAttempt(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.read_out = nn.LSTM(1, 16, batch_first=True), nn.Linear(16, 1)

    def forward(self, scaled):
        return self.read_out(self.lstm(scaled[:, :, None])[0][:, -1])[:, 0]


def report(model, series, window=48):
    """`model` takes scaled windows (examples, window), and gives scaled forecasts (examples,)."""
    history, targets = lead_examples(series, max(window, 48))  # the baseline needs two days
    scaled, centres, spreads = scale_each(history[:, -window:])
    with torch.no_grad():
        forecasts = centres + spreads * model.eval()(torch.tensor(scaled).float()).numpy()
    cost, skill = cost_and_skill(forecasts, two_seasons(history, 24), targets)
    print(
        f"cost {cost:.3f}, skill {skill:+.1%}, too low {np.mean(forecasts < targets):.0%} of the time"
    )
    return skill


training, validation, test = np.split(demand, [4200, 4800])
if check.ready("lead_examples", "scale_each", "two_seasons", "cost_and_skill"):
    report(FirstAttempt(), validation)

# %% [markdown]
r"""
## 5. Your model, and its result

In 200 words or fewer, describe your model, its loss and how you chose when to stop. Give its test skill for each of at least three seeds. Leave the cells that made those numbers in the notebook, with their outputs.

*Rubric: a skill above 0 for every seed, 10 points. A loss that suits the costs, 5. No choice made on the test part, and no leakage, 5.*
"""

# %% [markdown] written="model" points=20
r"""
One good answer trains an LSTM of about 32 units on the scaled windows of the training part, with the cost of question 4 as its loss, and keeps the weights that do best on the validation part. The targets are scaled by their own window's centre and spread, which uses only the past. Check that the quoted skills match the outputs, that there are three seeds, and that `report` meets the test part only at the end.
"""

# %% [markdown]
r"""
## 6. Where does the gain come from?

Some of your skill may owe nothing to the LSTM. Try two stronger baselines: `two_seasons` plus a constant, and a linear model plus a constant, each fitted on the training part. Report their skills, and say what fraction of your lead is left. What can your model do that these cannot? How often should a well-trained forecast be too low, and how often is yours?

*Rubric: both baselines, fairly fitted, 8 points. A conclusion that fits the numbers, 6. The rate, with its reason, 6.*
"""

# %% [markdown] written="gain" points=20
r"""
Since falling short costs more, merely ordering extra gives the seasonal baseline some skill, and a linear model gains more by reading the last few hours. What is left for the LSTM is the refill, which is switched on by a threshold and so is not linear. The cost is least when the forecast is too low in a fraction 1 - DRAWN.short of the hours: there, a little more saves as much on the short hours as it wastes on the others. (Mark against the student's own numbers. An honest report of a small lead earns full marks.)
"""

# %% [markdown]
r"""
## 7. One failure

Plot a stretch of the test part where your forecast is at its worst, and open it with `rnnlib.explore`, as lesson 19 does. Say what happened there, and whether any model could have foreseen it. Propose one change, and how you would test it.

*Rubric: evidence, 4 points. Telling noise from a fault of the model, 3. A fair test, 3.*
"""

# %% [markdown] written="failure" points=10
r"""
The largest errors usually come where an earlier demand lay close to the threshold, so that the refill was in doubt, or where the noise itself was large. No model can foresee the noise. The first kind may improve if the model is also given the window's centre and spread, which scaling hides from it. A fair test compares several seeds with and without the change, on the validation part.
"""

# %% [markdown]
r"""
## Before you hand in

Choose **Kernel > Restart Kernel and Run All Cells**, read the list below, and save. Hand in this notebook alone.
"""

# %%
check.progress()
