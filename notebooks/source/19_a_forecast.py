# %% [markdown]
r"""
# 19. A forecast

**Your forecast lies almost on top of the truth. Is it any good?**

Sales and temperatures are **time series**: numbers measured at even steps. To **forecast** one is to say what comes next. You will test an LSTM against simple methods on two series, and then forecast from a file of your own.

*About an hour, after lesson 10. Running every cell takes about 15 seconds.*

## Warm-up

**1.** A unit's half-life is one step. What does that figure assume?

:::Answer
That its forget gate is constant. A gate that moves with the input can still hold a value for long (lesson 08).
:::

**2.** A model's training loss is 0.1. Which two other numbers do you need, to judge it?

:::Answer
Its loss on held-out data, since it may have memorised. And a baseline's loss there, since the task may be easy (lesson 01).
:::
"""

# %%
import copy
import io
import warnings
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from matplotlib.cbook import get_sample_data
from torch import nn

from rnncourse.lesson import checked, diagram, guess, reveal
from rnnlib import explore, probe, tasks, viz

SEED = 0  # decides every random draw below; try another

# %% [markdown]
r"""
## A series with a memory

The Mackey-Glass equation is a model of how the body makes blood cells. How many it makes depends on their level 17 days ago. We measure every third day, with a little noise. One wave lasts about 50 days, or 17 measurements.
"""


# %%
def mackey_glass(count):
    x = [1.2] * 18
    for _ in range(3 * (count + 100)):
        x.append(0.9 * x[-1] + 0.2 * x[-18] / (1 + x[-18] ** 10))
    return np.array(x[::3][-count:]) + 0.02 * np.random.default_rng(SEED).normal(size=count)


levels = mackey_glass(3000)
viz.plot_lines(
    {"level": levels[:200]},
    x="measurement",
    y="level",
    caption="The series rises and falls about every 17 measurements, and no two waves are alike.",
)

# %% [markdown]
r"""
## From one series to many examples

The model will read a **window** of recent values, and give the next few. How many it gives is the **horizon**. In the diagram, see in what order the parts come.
"""

# %%
diagram("forecast")

# %% [markdown]
r"""
The **training** part changes the weights, the **validation** part tells us when to stop, and the **test** part gives the final score. Never shuffle before you cut. Neighbouring windows share nearly all their values, so a shuffled test set would be a near copy of the training set.

Gates need inputs of about size 1, or they are stuck at 0 or 1 from the start. So we subtract a mean, and divide by a standard deviation, `std`. Both must come from the training part alone. Any path by which the future reaches the model is called **leakage**.

### Exercise: `split_and_scale`
"""


# %% tags=["exercise"]
def split_and_scale(series):
    """Cut at len(series) * 7 // 10 and at len(series) * 8 // 10.

    Return training, validation, test, and the training part's std. All three parts are scaled
    by that std and by the training part's mean.
    """
    raise NotImplementedError


split_and_scale = checked(split_and_scale)

# %% [markdown]
r"""
:::Hint
Work out `mean` and `std` from `series[:first]`. Scale the whole series with them, and then slice it.
:::
"""

# %% [markdown]
r"""
Now slide a window along the series. With a window of 3 and a horizon of 2, the series `[1, 2, 3, 4, 5, 6]` gives two examples:

```
inputs    [[1, 2, 3],      targets   [[4, 5],
           [2, 3, 4]]                 [5, 6]]
```

### Exercise: `forecast_windows`
"""


# %% tags=["exercise"]
def forecast_windows(series, window, horizon):
    """Return two arrays: inputs (examples, window), and targets (examples, horizon)."""
    raise NotImplementedError


forecast_windows = checked(forecast_windows)

# %% [markdown]
r"""
:::Hint
Think of the `cut` between a window and its targets. The first is at `window`, and the last at `len(series) - horizon`.
:::
"""

# %% [markdown]
r"""
Real series have *gaps*, such as the days when a shop was shut, which we write as NaN. A window needs a number at every step, so there we copy an earlier value into the gap. A target stays NaN. We score a method only on real values.
"""


# %%
def fill_gaps(series, lag=1):
    """Copy the value `lag` steps before each gap, or failing that the one just before."""
    return pd.Series(series).groupby(np.arange(len(series)) % lag).ffill().ffill().to_numpy()


def examples_in(series, start, stop, window, horizon, lag):
    """Return the examples whose targets lie in series[start:stop]."""
    if stop - start < horizon or np.isnan(series[start:stop]).all():
        raise ValueError("A part has too few values. Try a shorter window, horizon or season.")
    inputs, _ = forecast_windows(fill_gaps(series, lag)[start - window : stop], window, horizon)
    _, targets = forecast_windows(series[start - window : stop], window, horizon)
    return inputs, targets


# %% [markdown]
r"""
An example belongs to the part that holds its targets. Its window may reach back into the part before, since those values are already in the past. `prepare` returns the three parts, each a pair of inputs and targets, and then `std`.
"""


# %%
def prepare(series, window, horizon, lag=1):
    *parts, std = split_and_scale(fill_gaps(series))
    scaled = np.where(np.isnan(series), np.nan, np.concatenate(parts))
    cuts = [window, *np.cumsum([len(part) for part in parts])]
    return *(examples_in(scaled, *ends, window, horizon, lag) for ends in pairwise(cuts)), std


training, validation, test, std = prepare(levels, window=24, horizon=6)

# %% [markdown]
r"""
## Three baselines first

The simplest baseline repeats the *last value*. If the series has a rhythm, called a **season**, a better one repeats the last whole season: tomorrow at nine will be like today at nine.

### Exercise: `seasonal_forecast`
"""


# %% tags=["exercise"]
def seasonal_forecast(inputs, season, horizon):
    """Repeat the last `season` values of each window, as often as needed. Return (examples, horizon).

    With a season of 2 and a horizon of 3, the window [5, 6, 7, 8] gives [7, 8, 7].
    """
    raise NotImplementedError


seasonal_forecast = checked(seasonal_forecast)

# %% [markdown]
r"""
:::Hint
The last season begins at column `-season`. Step `k` of the forecast is `k % season` columns after that.
:::
"""

# %% [markdown]
r"""
A season of 1 gives the last value. A season may be longer than the model's window, so this baseline gets windows of its own, whose gaps are filled from the season before.

The third baseline is a *linear model*: each forecast is a weighted sum of the window, plus a bias. `lstsq` finds the weights with the lowest **mean squared error**, and needs no training loop.

We score by the **mean absolute error**, multiplied by `std` to bring it back to the series' own units. Where there are gaps, `np.nanmean` leaves them out.
"""


# %%
def linear_forecast(training, inputs):
    def with_ones(windows):  # a column for the bias
        return np.column_stack([windows.reshape(len(windows), -1), np.ones(len(windows))])

    def weights_for(targets):  # those of one step ahead
        observed = ~np.isnan(targets)
        return np.linalg.lstsq(with_ones(training[0])[observed], targets[observed])[0]

    return with_ones(inputs) @ np.column_stack([weights_for(step) for step in training[1].T])


# %%
def baselines(series, window, horizon, season):
    training, _, (inputs, _), _ = prepare(series, window, horizon)
    _, _, (last_seasons, _), _ = prepare(series, season, horizon, lag=season)
    return {
        "last value": seasonal_forecast(inputs, 1, horizon),
        "a season ago": seasonal_forecast(last_seasons, season, horizon),
        "linear": linear_forecast(training, inputs),
    }


# %% [markdown]
r"""
## The LSTM

With `batch_first=True` it takes `(batch, time, features)`. A **feature** is one input at each step, and for now there is only one. From its last $h$, an output layer gives the whole horizon at once.

We ask it for the *change* from the last value. A series often drifts to levels that training never saw, and its changes drift much less.
"""


# %%
class Forecaster(nn.Module):
    def __init__(self, features, horizon):
        super().__init__()
        self.lstm, self.head = nn.LSTM(features, 32, batch_first=True), nn.Linear(32, horizon)

    def forward(self, windows):
        windows = torch.atleast_3d(windows)  # (batch, time) becomes (batch, time, 1)
        output, _ = self.lstm(windows)
        return windows[:, -1, :1] + self.head(output[:, -1])  # we forecast the first feature


# %%
def forecast(model, inputs):
    with torch.no_grad():
        return model(torch.tensor(inputs).float()).numpy()


# %% [markdown]
r"""
The loss is the mean absolute error. Its two arguments need the same shape, or *broadcasting* compares every output with every target. A *scheduler* lowers the learning rate a little at each update. Every 50 updates we try the validation part, and at the end we go back to the weights that did best there. This is **early stopping**.
"""


# %%
def fit(training, validation, seed, updates=400):
    torch.manual_seed(seed)
    inputs, targets = (torch.tensor(array).float() for array in training)
    model, lowest = Forecaster(torch.atleast_3d(inputs).shape[2], targets.shape[1]), np.inf
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, updates)
    for update in range(1, updates + 1):
        rows = torch.randint(len(inputs), (32,))
        observed = ~targets[rows].isnan()
        optimizer.zero_grad()
        F.l1_loss(model(inputs[rows])[observed], targets[rows][observed]).backward()
        optimizer.step()
        scheduler.step()
        if update % 50 == 0 or update == updates:
            error = np.nanmean(np.abs(forecast(model, validation[0]) - validation[1]))
            if error < lowest:
                lowest, best = error, copy.deepcopy(model)
    return best.eval()


# %%
direct = [fit(training, validation, SEED + k) for k in viz.progress_bar(range(3))]

# %% [markdown]
r"""
## One step, or many

Our model gives six steps at once, which is called a **direct** forecast. The other way is to train for one step, add that forecast to the window as if it had happened, and ask again. That is a **recursive** forecast, and it is how a language model writes.

### Exercise: `roll_forward`
"""


# %% tags=["exercise"]
def roll_forward(next_value, inputs, horizon):
    """`next_value` takes windows (examples, window), and gives (examples, 1).

    Return (examples, horizon). The window slides along, and stays the same length.
    """
    raise NotImplementedError


roll_forward = checked(roll_forward)

# %% [markdown]
r"""
:::Hint
The next window is `inputs[:, 1:]` with the new forecast joined on, by `np.concatenate(..., axis=1)`.
:::
"""

# %% [markdown]
r"""
**Predict.** Six steps ahead, how will the direct LSTM's error compare with the linear model's?
"""

# %%
guess(
    "against the line", "Less than half as large", "About equally large", "More than twice as large"
)

# %%
one_step = [fit(*prepare(levels, 24, 1)[:2], SEED + k) for k in viz.progress_bar(range(3))]
forecasts = baselines(levels, window=24, horizon=6, season=17) | {
    "LSTM, direct": [forecast(model, test[0]) for model in direct],
    "LSTM, recursive": [roll_forward(partial(forecast, m), test[0], 6) for m in one_step],
}
errors = {name: std * np.abs(each - test[1]).mean(axis=-2) for name, each in forecasts.items()}
viz.plot_lines(
    errors,
    at=range(1, 7),
    x="steps ahead",
    y="mean absolute error",
    log=True,
    limits=(0.01, 1),
    caption="The test error of three baselines, and of three seeds of each kind of LSTM.",
)

# %% tags=["claim"]
assert errors["LSTM, direct"][:, -1].max() < 0.55 * errors["linear"][-1]
assert errors["linear"][-1] < min(errors["last value"][-1], errors["a season ago"][-1])
assert np.median(errors["LSTM, recursive"][:, -1]) > np.median(errors["LSTM, direct"][:, -1])
assert errors["LSTM, direct"].min() > 0.014
gap = np.median(errors["LSTM, recursive"], axis=0) - np.median(errors["LSTM, direct"], axis=0)
assert gap[-1] > gap[0] > 0

# %%
reveal(
    "against the line",
    lambda: (
        f"Six steps ahead the linear model is off by {errors['linear'][-1]:.3f}, and the median direct LSTM by {np.median(errors['LSTM, direct'][:, -1]):.3f}."
    ),
    "The waves look regular, and a linear model is good at regular waves. But no two of these are alike.",
)

# %% [markdown]
r"""
:::Why
This series suits an LSTM. Its past decides its future, by a rule that is far from linear. No method can reach zero, because noise cannot be forecast.

The recursive forecast is a little worse than the direct one at the first step, and further behind after it. From then on it has to read its own mistakes, which it never met in training.
:::
"""

# %% [markdown]
r"""
## A share price

Matplotlib comes with Google's daily share price from 2004 to 2008. We train the same model to give tomorrow's closing price, and plot it on days that it never saw.
"""

# %%
prices = get_sample_data("goog.npz")["price_data"]["close"]
past, recent, future, dollars = prepare(prices, window=32, horizon=1)
traders = [fit(past, recent, SEED + k, updates=200) for k in viz.progress_bar(range(3))]

viz.plot_lines(
    {"true price": future[1][:, 0], "forecast": forecast(traders[0], future[0])[:, 0]},
    x="day of the test part",
    y="scaled price",
    caption="The forecast follows the true price closely through every rise and fall.",
)

# %% [markdown]
r"""
**Predict.** On what percentage of days does the model rightly say whether the price will go up or down?
"""

# %%
guess("up or down", unit="%")


# %% tags=["trained"]
def score_trader(name, said):
    today, tomorrow = future[0][:, -1:], future[1]
    error = dollars * np.abs(said - tomorrow).mean()
    right = np.mean((said > today) == (tomorrow > today))
    print(f"{name:24} off by ${error:5.2f}, and right about the direction {right:.0%} of the time")
    return error, right


score_trader("last value (never up)", future[0][:, -1:])
by_lstm = [score_trader(f"LSTM, seed {k}", forecast(m, future[0])) for k, m in enumerate(traders)]

# %% tags=["claim"]
by_copying, fell = score_trader("last value", future[0][:, -1:])
assert all(0.97 < error / by_copying < 1.15 and 0.38 < right < 0.62 for error, right in by_lstm)
assert fell > 0.55 and all(right < fell + 0.04 for _, right in by_lstm)
said = forecast(traders[0], future[0])
assert np.abs(said - future[0][:, -1:]).mean() < 0.5 * np.abs(said - future[1]).mean()

# %%
reveal(
    "up or down",
    lambda: f"The median model is right on {np.median(by_lstm, axis=0)[1]:.0%} of the days.",
    "The two curves seem to turn together. Look again: the forecast turns one day after the price does.",
)

# %% [markdown]
r"""
:::Why
The forecast is the price, drawn a day late, and over many days that shift is hard to see. The model does about as well as the last value. (A seed can be right well over 50% of the time by nearly always saying “down”.) Never judge a forecast by its plot alone.
:::
"""

# %% [markdown]
r"""
## A leak

Prices are noisy, so we might smooth the inputs with a mean over three days. One such mean takes a day and the two before it. Another is *centred*, and takes a day and its two neighbours. We give each to the linear model.
"""

# %% tags=["trained"]
smoothed = {}
for name, is_centred in {"smoothed, looking back": False, "smoothed, centred": True}.items():
    smooth = pd.Series(prices).rolling(3, center=is_centred, min_periods=1).mean().to_numpy()
    old, _, new, _ = prepare(smooth, window=32, horizon=1)
    smoothed[name] = score_trader(name, linear_forecast((old[0], past[1]), new[0]))

# %% tags=["claim"]
honest, leaky = smoothed.values()
assert honest[0] > 0.97 * by_copying and honest[1] < 0.62
assert leaky[0] < 0.6 * by_copying and leaky[1] > 0.75

# %% [markdown]
r"""
Today's centred mean has tomorrow's price in it, and the model has learned to recover it. Of every input, ask: *would I have known this at that moment?* You can also ask by experiment.

### Exercise: `looks_ahead`

Design a test for leakage. You may call `transform` on any series, but you cannot read its code.
"""


# %% tags=["exercise"]
def looks_ahead(transform, series):
    """`transform` takes an array, and gives another of the same length, such as a smoothed one.

    Return True if any step of its result depends on a later step of the series, or else False.
    """
    raise NotImplementedError


looks_ahead = checked(looks_ahead)

# %% [markdown]
r"""
:::Hint
Call one step the present. If the future were missing, or different, which results should stay the same?
:::
"""

# %% [markdown]
r"""
## A forecast of your own

Begin by looking at the file. This made-up one has a kiosk's sales in euros.
"""

# %%
example = tasks.kiosk_csv(SEED)
print(*example.splitlines()[:5], sep="\n")

# %% [markdown]
r"""
Each argument below describes something that you can see there. `skiprows` passes over the title. `sep` is what separates the columns, and `decimal` what comes before a fraction. `na_values` lists the ways to write “missing”. `format` says that the day comes before the month.

For your own file, change the next cell, and the names in capitals further on. For Excel files, call `pd.read_excel`. `docs/forecasting.md` covers time zones, and each error message.
"""

# %%
warnings.simplefilter("error", pd.errors.ParserWarning)  # stop if a row has too many fields
rows = pd.read_csv(
    io.StringIO(example),  # or a path, such as "sales.csv"
    skiprows=1,
    sep=",",
    decimal=".",
    na_values=[-99],
    encoding="utf-8",  # older Windows programs write "cp1252"
    index_col=False,  # allows a comma at the end of each row
)
print("The columns are", list(rows))  # if these are wrong, check skiprows and sep
rows.index = pd.to_datetime(rows["date"], format="%d/%m/%Y")

# %% [markdown]
r"""
A model counts steps, and not dates, so it needs one row for every step. The last line of this function does that, with NaN for each step that the file leaves out. The rest refuses what would give a wrong series: text in a column of numbers, a date that comes twice, or a time between two steps. It also stops at a repeated extreme value, such as -99, which often means “missing”. If that value is true, pass `real=[-99]`.
"""


# %%
def even_steps(rows, step, real=()):
    """Return one row for each step, in time order, with NaN in the gaps."""
    rows = rows.dropna(how="all")
    if not rows.count().all() or rows.index.hasnans or rows.index.dtype.kind != "M":  # a date
        raise ValueError(f"A column has no values, or a row has no date. The table is\n{rows}")
    for name, column in rows.items():
        if not pd.api.types.is_numeric_dtype(column):  # show one example of each form
            forms = column.astype(str).str.replace(r"\d+", "0", regex=True)
            fix = "Set decimal or na_values" if "0" in str({*forms}) else "Turn words into numbers"
            raise ValueError(f"{name} has text: {list(column[~forms.duplicated()])[:5]}. {fix}.")
        values, counts = np.unique(column.dropna().astype(float), return_counts=True)
        jumps = np.diff(values)
        for end in (0, -1) if len(jumps) else ():  # a repeated outlier often means "missing"
            is_odd = counts[end] > 1 and jumps[end] > 20 * np.median(jumps)
            if (is_odd or np.isinf(values[end])) and values[end] not in real:
                raise ValueError(f"Is {values[end]} in {name} real? Add it to na_values, or real.")
    steps = pd.date_range(rows.index.min(), rows.index.max(), freq=step)
    if len(twice := rows.index[rows.index.duplicated()]):
        raise ValueError(f"{twice[0]} comes twice. Is it a copy, or is its hour in another column?")
    if len(between := rows.index.difference(steps)):
        raise ValueError(f"{between[0]} is between two steps. Check the step and the time zone.")
    if len(rows) < 0.6 * len(steps):
        raise ValueError(f"Only {len(rows)} of {len(steps)} steps have a row. Check the step.")
    return rows.astype(float).reindex(steps)


# %% [markdown]
r"""
Check the lowest and highest values below. A single impossible value can spoil the scaling.
"""

# %%
TARGET, UNIT = "sales", "euros"
MEASURED, KNOWN = ["temperature"], ["offer"]  # further inputs; either list may be empty
STEP = "D"  # days; "h" for hours, "B" for weekdays, "MS" for the first of each month

series = even_steps(rows[[TARGET, *MEASURED, *KNOWN]], STEP)
series.describe().loc[["count", "min", "max"]]

# %% [markdown]
r"""
### More inputs

The temperature is *measured*: tomorrow's would be a leak. Special offers are **known in advance**, so the file lists them beyond its last sale. We move that column earlier by one horizon, so that the window holds the offers of the days to forecast.

The calendar is known too. Its hours and weekdays go round in a circle, so each becomes a sine and a cosine. For hour $k$ they are $\sin(2 \pi k / 24)$ and $\cos(2 \pi k / 24)$, and then hour 23 lies next to hour 0.

We also add one horizon of empty steps. The last test example is then the real future.
"""


# %%
def model_inputs(series, known, calendar, horizon):
    """Return a column for each feature, up to one horizon after the last value of the first."""
    start, end = series.dropna().index[0], series.iloc[:, 0].last_valid_index()
    steps = pd.date_range(start, periods=len(series[start:end]) + horizon, freq=series.index.freq)
    table = series.reindex(steps)
    for name in known:
        if table[name].tail(horizon).hasnans:
            raise ValueError(f"{name} is known in advance, so it needs values up to {steps[-1]}.")
        table[f"{name}, {horizon} ahead"] = table.pop(name).shift(-horizon)
    for name, period in calendar.items():
        angle = 2 * np.pi * getattr(steps, name) / period
        table[f"sin({name})"], table[f"cos({name})"] = np.sin(angle), np.cos(angle)
    if (is_flat := table[: len(table) * 7 // 10].nunique() < 2).any():
        raise ValueError(f"{is_flat.idxmax()} never changes in the training part. Leave it out.")
    return table


# %% [markdown]
r"""
Each feature has units of its own, so each is scaled by its own mean and `std`. The windows are then `(examples, window, features)`.
"""


# %%
def prepare_table(table, window, horizon):
    """Prepare each column alone, and stack the windows. The targets are the first column's."""
    *parts, _ = zip(*(prepare(column, window, horizon) for _, column in table.items()))
    return [(np.stack([inputs for inputs, _ in part], axis=-1), part[0][1]) for part in parts]


# %%
WINDOW, HORIZON, SEASON, UPDATES = 21, 3, 7, 400
CALENDAR = {"day_of_week": 7}  # for hours, add "hour": 24; for months, only "month": 12

table = model_inputs(series, KNOWN, CALENDAR, HORIZON)
my_training, my_validation, (my_windows, my_targets) = prepare_table(table, WINDOW, HORIZON)
print("windows", my_windows.shape, "of", list(table))

# %% [markdown]
r"""
An LSTM with more inputs than its baselines would win unfairly. So a fourth baseline is a linear model that reads every feature. All are scored on the same test examples.
"""

# %% tags=["trained"]
contest = baselines(table[TARGET], WINDOW, HORIZON, SEASON)
contest["linear, all inputs"] = linear_forecast(my_training, my_windows)
models = [fit(my_training, my_validation, SEED + k, UPDATES) for k in viz.progress_bar(range(3))]
contest |= {f"LSTM, seed {k}": forecast(model, my_windows) for k, model in enumerate(models)}

seen = table.ffill()[: len(table) * 7 // 10]  # the training part
means, stds = seen.mean(), seen.std(ddof=0)
off_by = stds[TARGET] * pd.Series({k: np.nanmean(abs(x - my_targets)) for k, x in contest.items()})
print(f"Mean absolute error, in {UNIT}", off_by.to_string(float_format="%.4g"), sep="\n")

# %% tags=["claim"]
last, _, line, wide, *networks = off_by
assert max(line, *networks) < 0.7 * last and max(wide, *networks) < 0.85 * line
assert np.median(networks) > 0.85 * wide

# %% [markdown]
r"""
On the kiosk's file the further inputs help. But given the same inputs, the linear model is about as good as the LSTM, or better. On yours, raise `UPDATES` first. If a baseline still does as well, use it.

### The next values

We take one forecast for each horizon, counting back from the last, and join them end to end. Multiplying by `std` and adding the mean undoes the scaling. See where the truth stops, and the forecasts go on.
"""

# %%
joined = pd.DataFrame({name: x[::-HORIZON][::-1].ravel() for name, x in contest.items()})
joined = (means[TARGET] + stds[TARGET] * joined).set_axis(table.index[-len(joined) :])
shown = joined.assign(truth=table[TARGET]).tail(WINDOW + HORIZON)
viz.plot_lines(
    dict(shown[["truth", "LSTM, seed 0", "linear, all inputs", "a season ago"]]),
    at=shown.index,
    x="date",
    y=f"{TARGET} ({UNIT})",
    caption="The latest true values and three forecasts of them, which go on into the future.",
)

# %% [markdown]
r"""
The last rows are the forecast itself. Use the column of the method with the lowest error above, and report that error beside it. Without that, a reader cannot tell how far to trust the forecast.
"""

# %% tags=["trained"]
next_values = joined.tail(HORIZON).rename_axis("date").assign(unit=UNIT)
next_values

# %% tags=["claim"]
assert next_values.index[0] == series[TARGET].last_valid_index() + pd.Timedelta(days=1)

# %% [markdown]
r"""
### What the forecast depended on

To look inside, we build the scaling into the first model, so that it reads and gives unscaled values. The explorer shows the last window, coloured by a forget gate. Beneath it is what the model would have forecast after each step, beside what then happened. The earliest forecasts may be poor, since it has read so little.
"""


# %%
class InUnits(nn.Module):
    def __init__(self, model, means, stds):
        super().__init__()
        self.model = model
        self.mean, self.std = torch.tensor([list(means), list(stds)])

    def forward(self, windows):
        return self.mean[0] + self.std[0] * self.model((windows - self.mean) / self.std)


# %%
final, latest = InUnits(models[0], means, stds), table.ffill()[:-HORIZON].tail(WINDOW)
ahead = {f"{UNIT}, {k} ahead": table[TARGET].shift(-k) for k in range(1, HORIZON + 1)}
truth = pd.DataFrame(ahead).loc[latest.index]
explorer = explore(final, latest, target=truth, baseline=means, signal="f")
explorer

# %% [markdown]
r"""
Which inputs decided the forecast one step ahead? **Attribution** compares it with the forecast from a window of average values, and divides the difference among the inputs. (That window is also called a baseline.) Each square is one feature at one step. Orange raised the forecast, and purple lowered it. This explains the model, and does not show what causes sales.
"""

# %%
probe.attribute(final, latest, output=0, labels=list(ahead), baseline=means)

# %% [markdown]
r"""
For the kiosk, nearly all the colour is in the last week. To test that, cut the window shorter, and see when the forecast changes.
"""

# %%
probe.effective_context(final, latest, output=0)

# %% tags=["trained"]
print(f"The median half-life is {np.median(probe.half_lives(explorer.trace['f'])):.1f} steps.")

# %% tags=["claim"]
sizes = np.abs(probe.attribute(final, latest, output=0, baseline=means).values)
assert sizes[-7:].sum() > 0.8 * sizes.sum()
assert np.median(probe.half_lives(explorer.trace["f"])) < 1
assert 3 <= probe.effective_context(final, latest, output=0).steps < WINDOW

# %% [markdown]
r"""
The kiosk's model reads several steps back, though its median half-life is under one. A few units remember for longer, gates vary, and units pass values to each other through $h$. So to know how far back a model reads, shorten its input.

### A page for a colleague

`forecast.html` opens in any browser. Its note says what the charts cannot: which method won, and what was filled in.
"""

# %%
winner, rounded = off_by.idxmin(), f"%.{max(0, int(3 - np.log10(off_by.max())))}f"
gaps = table.loc[latest.index].set_axis(latest.index.astype(str)).isna().stack()
note = [
    next_values.filter([winner, "LSTM, seed 0"]).to_string(float_format=rounded, index_names=False),
    f"“{winner}” did best on the latest fifth of the data. The average errors, in {UNIT}:",
    off_by.to_string(float_format=rounded),
    "The charts explain “LSTM, seed 0”. There, “2 ahead” means 2 steps after the date shown.",
    f"Missing, and filled in for the charts: {', '.join(map(' '.join, gaps.index[gaps])) or 'none'}.",
]
page = explore(final, latest, target=truth, baseline=means, views=["text", "outputs", "explain"])
page.save_page("forecast.html", f"Forecast of {TARGET} ({UNIT})", "\n\n".join(note))

# %% tags=["claim"]
assert np.allclose(page.outputs[-1], next_values["LSTM, seed 0"], rtol=1e-4)

# %% [markdown]
r"""
## Recap

Cut a series in time order, and scale it by the training part alone. Compare every forecast with the last value, the last season and a linear model. When a result looks too good, look for a leak. In assignment 5 you design a forecaster for errors of unequal cost. `docs/forecasting.md` has this method as one program, which needs nothing from the course.

**1.** You make all the windows, shuffle them, and keep a fifth for testing. Why is the score too good?

:::Answer
Almost every test window has a neighbour in the training set, with nearly the same inputs and targets. The model can score well by remembering, which will not help with the future.
:::

**2.** You test a model with tomorrow's true temperature, and will use it with the weather forecast. What goes wrong?

:::Answer
The test score is too good, because the truth is more exact than any forecast. Train and test on the weather forecasts as they were at the time.
:::

**3.** The LSTM's error is 3% below the linear model's, with one seed. What do you report?

:::Answer
Nothing yet. Train several seeds, and see whether the lead is larger than the differences among them. Then ask whether 3% is worth the trouble.
:::

**The original papers.** The series is from Mackey and Glass, *Oscillation and Chaos in Physiological Control Systems* (1977). Hyndman and Athanasopoulos, *Forecasting: Principles and Practice*, is a free book on baselines and on judging forecasts.
"""

# %%
from rnncourse.lesson import progress

progress(19)
