# %% [markdown]
r"""
# 19. A forecast

**Your forecast lies almost on top of the truth. Is it any good?**

Sales, temperatures and heartbeats are **time series**: numbers measured at even steps. To **forecast** one is to say what comes next. The model is the easy part. The hard part is to avoid fooling yourself. You will test an LSTM against simple methods on two series, and then on a file of your own.

*About an hour, after lesson 10. Running every cell takes about half a minute.*
"""

# %%
import copy
import csv
import tempfile
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from matplotlib.cbook import get_sample_data
from torch import nn

from rnncourse.lesson import checked, diagram, guess, reveal
from rnnlib import explore, viz
from rnnlib.tasks import bicycles

SEED = 0  # decides every random draw below; try another

# %% [markdown]
r"""
## A series with a memory

The Mackey-Glass equation is a model of how the body controls its number of blood cells. What is made now depends on the level 17 days ago, and that delay gives a rhythm that never quite repeats. We measure every third day, with a little noise. One wave lasts about 50 days, which happens to be 17 measurements.
"""


# %%
def mackey_glass(count):
    x = [1.2] * 18
    for _ in range(3 * (count + 100)):
        x.append(0.9 * x[-1] + 0.2 * x[-18] / (1 + x[-18] ** 10))
    return np.array(x[::3][-count:]) + 0.02 * np.random.default_rng(SEED).normal(size=count)


cells = mackey_glass(3000)
viz.plot_lines(
    {"level": cells[:200]},
    x="measurement",
    y="level",
    caption="The series rises and falls about every 17 measurements, and no two waves are alike.",
)

# %% [markdown]
r"""
## From one series to many examples

The model will read a **window** of recent values, and give the next few. How many it gives is the **horizon**. In the diagram, see where the series is cut, and in what order the parts come.
"""

# %%
diagram("forecast")

# %% [markdown]
r"""
The **training** part changes the weights, the **validation** part tells us when to stop, and the **test** part gives the final score. Never shuffle before you cut. Neighbouring windows share nearly all their values, so a shuffled test set would be a near copy of the training set. In use the model will know only the past, so test it on the future.

Gates need inputs of about size 1, or they are stuck at 0 or 1 from the start. So we subtract a mean, and divide by a standard deviation, which we will call the spread. Both must come from the training part alone. Any path by which the future reaches the model is called **leakage**.

### Exercise: `split_and_scale`
"""


# %% tags=["exercise"]
def split_and_scale(series):
    """Cut at len(series) * 7 // 10 and at len(series) * 8 // 10.

    Return four things: training, validation, test and spread. The spread is the training part's
    std, and all three parts are scaled by it and by the training part's mean.
    """
    raise NotImplementedError


split_and_scale = checked(split_and_scale)

# %% [markdown]
r"""
:::Hint
Work out `mean` and `spread` from `series[:first]`. Scale the whole series with them, and then slice it.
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
Real series have *gaps*, such as the days when a shop was shut, and we mark them with NaN. A window needs a number at every step, so there we copy an earlier value into the gap. A target stays NaN. If we filled it too, a method would be rewarded for guessing our own filling.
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
An example belongs to the part that holds its targets. Its window may reach back into the part before, since those values are already in the past. So every length of window is tested on the same targets.
"""


# %%
def prepare(series, window, horizon, lag=1):
    *parts, spread = split_and_scale(fill_gaps(series))
    if not spread > 0:
        raise ValueError("The training part never changes, or it begins with a gap.")
    scaled = np.where(np.isnan(series), np.nan, np.concatenate(parts))
    cuts = [window, *np.cumsum([len(part) for part in parts])]
    return *(examples_in(scaled, *ends, window, horizon, lag) for ends in pairwise(cuts)), spread


training, validation, test, spread = prepare(cells, window=24, horizon=6)
print("inputs", training[0].shape, "  targets", training[1].shape)

# %% [markdown]
r"""
## Three baselines first

A **baseline** is a simple method that a model must beat to be worth having. The simplest says that nothing will change, and repeats the *last value*. If the series has a rhythm, called a *season*, a better one repeats the last whole season: tomorrow at nine will be like today at nine.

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

The third baseline is a *linear model*: each forecast is a weighted sum of the window, plus a bias. `lstsq` finds the weights with the least squared error, with no training loop.

We score by the **mean absolute error**, multiplied by the spread to bring it back to the series' own units. `np.nanmean` is a mean that leaves out the gaps.
"""


# %%
def linear_forecast(training, inputs):
    def with_ones(windows):  # a column for the bias
        return np.column_stack([windows, np.ones(len(windows))])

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

It reads one number at each step. With `batch_first=True` it takes `(batch, time, features)`, so the windows need a last axis of size 1. From its last $h$, an output layer gives the whole horizon at once.

We ask it for the *change* from the last value. A series often drifts to levels that training never saw, and its changes drift much less.
"""


# %%
class Forecaster(nn.Module):
    def __init__(self, horizon):
        super().__init__()
        self.lstm, self.read_out = nn.LSTM(1, 32, batch_first=True), nn.Linear(32, horizon)

    def forward(self, windows):
        output, _ = self.lstm(windows[:, :, None])
        return windows[:, -1:] + self.read_out(output[:, -1])  # no padding, so this is the end


def forecast(model, inputs):
    with torch.no_grad():
        return model(torch.tensor(inputs).float()).numpy()


# %% [markdown]
r"""
The targets are numbers, not classes, so the loss is the mean absolute error. A *scheduler* lowers the learning rate a little at each update. Every 50 updates we try the validation part, and at the end we go back to the weights that did best there. This is **early stopping**.
"""


# %%
def fit(training, validation, seed, updates=600):
    torch.manual_seed(seed)
    inputs, targets = (torch.tensor(array).float() for array in training)
    model, lowest = Forecaster(targets.shape[1]), np.inf
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    fading = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, updates)  # the rate falls to 0
    for update in range(1, updates + 1):
        rows = torch.randint(len(inputs), (32,))
        observed = ~targets[rows].isnan()
        optimizer.zero_grad()
        F.l1_loss(model(inputs[rows])[observed], targets[rows][observed]).backward()
        optimizer.step()
        fading.step()
        if update % 50 == 0:
            error = np.nanmean(np.abs(forecast(model, validation[0]) - validation[1]))
            if error < lowest:
                lowest, best = error, copy.deepcopy(model.state_dict())
    model.load_state_dict(best)
    return model.eval()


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
guess("against the line", "It will be larger", "About the same", "About half of it, or less")

# %%
one_step = [fit(*prepare(cells, 24, 1)[:2], SEED + k) for k in viz.progress_bar(range(3))]
forecasts = baselines(cells, window=24, horizon=6, season=17) | {
    "LSTM, direct": [forecast(model, test[0]) for model in direct],
    "LSTM, recursive": [roll_forward(partial(forecast, m), test[0], 6) for m in one_step],
}
errors = {
    name: spread * np.nanmean(np.abs(each - test[1]), axis=-2) for name, each in forecasts.items()
}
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
    "The tempting answer is “about the same”, because the waves look regular, and a linear model is good at regular waves. But no two of these are alike.",
)

# %% [markdown]
r"""
:::Why
This series suits an LSTM. Its past really does decide its future, by a rule that is far from linear, and there are plenty of examples. No method can reach zero, because the noise in each measurement cannot be forecast.

The recursive forecast starts a little worse than the direct one, and the gap grows. It has to read its own mistakes, which it never met in training.
:::
"""

# %% [markdown]
r"""
## The gates, over a series

The explorer takes numbers as well as text. The top band is the input, coloured by one unit's forget gate. Beneath it is the one-step forecast beside the value that really came next. See how many steps the model needs before it matches the truth. Then try other units, and look for a gate that rises and falls with the waves.
"""

# %%
stretch = split_and_scale(cells)[2][:81]
explore(
    one_step[0], stretch[:-1], target=stretch[1:], signal="f", views=["text", "outputs", "units"]
)

# %% [markdown]
r"""
## A share price

Matplotlib comes with Google's daily share price from 2004 to 2008. We train the same model to give tomorrow's closing price, and plot it on days that it never saw.
"""

# %%
prices = get_sample_data("goog.npz")["price_data"]["close"]
past, recent, future, dollars = prepare(prices, window=32, horizon=1)
traders = [fit(past, recent, SEED + k, updates=200) for k in viz.progress_bar(range(3))]

middle = prices[: len(prices) * 7 // 10].mean()
viz.plot_lines(
    {
        "true price": middle + dollars * future[1][:, 0],
        "forecast": middle + dollars * forecast(traders[0], future[0])[:, 0],
    },
    x="day of the test part",
    y="dollars",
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


by_lstm = [score_trader(f"LSTM, seed {k}", forecast(m, future[0])) for k, m in enumerate(traders)]
by_copying = dollars * np.abs(future[0][:, -1:] - future[1]).mean()
print(f"{'the last value':24} off by ${by_copying:5.2f}")
print(f"The price fell on {np.mean(future[1] < future[0][:, -1:]):.0%} of these days.")

# %% tags=["claim"]
assert all(0.97 < error / by_copying < 1.15 and 0.38 < right < 0.62 for error, right in by_lstm)
fell = np.mean(future[1] < future[0][:, -1:])
assert fell > 0.55 and all(right < fell + 0.04 for _, right in by_lstm)
said = forecast(traders[0], future[0])
assert np.abs(said - future[0][:, -1:]).mean() < 0.5 * np.abs(said - future[1]).mean()

# %%
reveal(
    "up or down",
    lambda: f"The median model is right on {np.median(by_lstm, axis=0)[1]:.0%} of the days.",
    "A high number is tempting, because the two curves turn together. Look again: the forecast turns one day after the price does.",
)

# %% [markdown]
r"""
:::Why
The forecast is yesterday's price, drawn a day late. Over many days a shift of one is hard to see, so the plot looks superb. The model was free to add any change that it could foresee, and found none. It does about as well as the last value, and calls the direction about as well as a coin. (A seed can be well over 50% by nearly always saying “down”, since the price fell on most of these days.) Pictures like this one fill the internet. Never judge a forecast by its plot, or without a baseline.
:::
"""

# %% [markdown]
r"""
## Too good to be true

Prices are noisy, so it seems sensible to smooth the inputs first, with a mean over three days. We try two such means. One takes a day and the two before it. The other is *centred*, and takes a day and its two neighbours. The targets are still the true prices, and the linear model is enough to make the point.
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
One argument, `center=True`, has made us rich. But today's centred mean has tomorrow's price in it, and the model has learned to dig it out. On a real morning that number would not exist yet.

Of every input, ask: *would I have known this at that moment?* Filling a gap from both sides leaks in the same way. When a result surprises you by being good, look for the leak first.

## A series of your own

Real files are untidy. This reader finds the header under any title, sorts the rows, and marks each gap with NaN. Several rows within one step are averaged. Days are the file's own local days, even when the clocks change, and shorter steps are counted in UTC. It does not guess what `03/04/2025` or `1,325` means: it asks you. You can use it without reading it, but always check the line that it prints.
"""


# %%
def read_series(file, time, value, every, dates="ISO8601", decimal=None, thousands=""):
    """Return the column `value`, at even steps: `every` is "h", "D", "W", "MS" (months), ..."""
    lines = Path(file).read_text(encoding="utf-8-sig", errors="replace").split("\n")
    headers = [
        (row, sep)
        for row, line in enumerate(lines[:50])
        for sep in ",;\t"
        if {time, value} <= {name.strip() for name in next(csv.reader([line], delimiter=sep), [])}
    ]
    if not headers:
        raise ValueError(f"No line names both {time!r} and {value!r}. It begins {lines[:3]}.")
    row, sep = headers[0]
    options = {"encoding": "utf-8-sig", "encoding_errors": "replace", "on_bad_lines": "error"}
    table = pd.read_csv(file, sep=sep, skiprows=row, header=None, dtype=str, **options)
    table = table.apply(lambda column: column.str.strip()).replace("", None).dropna(how="all")
    table = table[1:].set_axis(table.iloc[0], axis="columns")
    decimal = decimal or ("," if sep == ";" else ".")
    digits = table[value].str.replace(thousands, "")
    digits = digits.str.translate(str.maketrans(decimal + ".", "." + decimal))
    numbers = pd.to_numeric(digits, errors="coerce")
    times = pd.to_datetime(table[time], format=dates, errors="coerce", utc=True)
    no_date = 'is not a date. Delete its row, or give the form, such as dates="%d/%m/%Y %H:%M"'
    twice = "comes twice. Keep one row for each time. If the clocks went back, export in UTC"
    no_number = (
        f"is not a number, with decimal={decimal!r} and thousands={thousands!r}. Set those to the "
        "marks before a fraction and between thousands, and leave a missing value empty"
    )
    for column, bad, remedy in [
        (time, times.isna(), no_date),
        (time, times.duplicated(), twice),
        (value, numbers.isna() & digits.notna(), no_number),
    ]:
        if bad.any():
            raise ValueError(f"{table[column][bad].iloc[0]!r} in the column {column!r} {remedy}.")
    start, end = pd.date_range("2001-01-01", periods=2, freq=every)
    if (end - start).days and pd.to_datetime(table[time].head(1), format=dates).dt.tz:
        times = [pd.to_datetime(text, format=dates).tz_localize(None) for text in table[time]]
    series = numbers.set_axis(times).dropna().resample(every).mean()  # in order, gaps as NaN
    print(f"{len(table)} rows make {len(series)} steps, of which {series.isna().sum()} are gaps.")
    print(f"The values run from {series.min():g} to {series.max():g}.")
    if not series.isna().mean() < 0.4:
        raise ValueError(f"There are too many gaps. Is every={every!r} right for this file?")
    return series.to_numpy(float)


# %% [markdown]
r"""
Set `SOURCE` to the path of your file, and change the names and forms below it to suit. Until then it reads a made-up file in the style of a German spreadsheet.

Or set it to `"bicycles"`, with a `WINDOW` of 48 and a `SEASON` of 24, to download two years of hourly bicycle rentals in Washington. That is the Bike Sharing data set of Hadi Fanaee-T (UCI Machine Learning Repository, DOI 10.24432/C5W894, CC BY 4.0).
"""

# %%
SOURCE = None  # or "bicycles", or a path such as "sales.csv"
FORM = {"time": "Datum", "value": "Umsatz", "every": "D", "dates": "%d.%m.%Y"}
WINDOW, HORIZON, SEASON = 28, 1, 7


def write_example(file):
    days, rng = pd.date_range("2022-01-01", periods=1000), np.random.default_rng(SEED)
    sales = 200 + 80 * (days.day_of_week >= 5) + np.cumsum(rng.normal(size=1000))
    table = pd.DataFrame({"Datum": days, "Umsatz": sales + 10 * rng.normal(size=1000)})
    some_rows = table.sample(990, random_state=SEED)  # shuffled, and with ten left out
    text = some_rows.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    file.write_text("Umsatz pro Tag\n\n" + text, encoding="utf-8", newline="")
    return file


with tempfile.TemporaryDirectory() as folder:
    if SOURCE == "bicycles":
        mine = bicycles(fill=False)
    else:
        mine = read_series(SOURCE or write_example(Path(folder) / "example.csv"), **FORM)

# %% tags=["trained"]
my_training, my_validation, my_test, my_spread = prepare(mine, WINDOW, HORIZON)
contest = baselines(mine, WINDOW, HORIZON, SEASON)
for k in viz.progress_bar(range(3)):
    contest[f"LSTM, seed {k}"] = forecast(fit(my_training, my_validation, SEED + k), my_test[0])
for name, answers in contest.items():
    print(f"{name:14} off by {my_spread * np.nanmean(np.abs(answers - my_test[1])):.4g}")

# %% tags=["claim"]
last, _, line, *networks = (np.nanmean(np.abs(each - my_test[1])) for each in contest.values())
assert max(line, *networks) < 0.7 * last and np.median(networks) > 0.85 * line

# %% [markdown]
r"""
On the made-up file the linear model is about as good as the LSTM, or better. That is common, when a series is a rhythm plus noise. If a baseline does as well on yours, use the baseline.

## The whole program

Save this as `forecast.py`, in any folder, and run `python forecast.py`. It needs PyTorch, NumPy and pandas, and nothing from this course. It uses one thread: a model this small gains little from more, and threads that wait for each other can stall while another program is busy.

For your own file, paste `read_series` into it, add `import csv` and `from pathlib import Path`, and call it in place of the three lines that make `hours` and `series`.

```python
import copy
import os

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import nn

if not (os.getenv("OMP_NUM_THREADS") or os.getenv("MKL_NUM_THREADS")):  # unless you chose
    torch.set_num_threads(1)

WINDOW, HORIZON, SEASON, UPDATES = 48, 6, 24, 600

# For a tidy file: series = pd.read_csv("mine.csv")["sales"].to_numpy(float)
hours = np.arange(3000)
series = 50 + 20 * np.sin(2 * np.pi * hours / 24) * (hours // 24 % 7 < 5)
series += np.random.default_rng(0).normal(size=len(hours))

series = series[np.isnan(series).argmin() :]  # from the first value that was observed
first, second = len(series) * 7 // 10, len(series) * 8 // 10
mean, spread = np.nanmean(series[:first]), np.nanstd(series[:first])
if np.isinf(series).any() or not spread > 0:
    raise SystemExit("The series has an infinite value, or its training part never changes.")
scaled = torch.tensor((series - mean) / spread).float()  # gaps are NaN


def filled(lag=1):  # each gap gets the value `lag` steps before, or else the one just before
    groups = pd.Series(scaled.numpy()).groupby(np.arange(len(scaled)) % lag)
    return torch.tensor(groups.ffill().ffill().to_numpy())


def examples_in(start, stop, window=WINDOW, lag=1):  # only the windows are filled, and reach back
    if start < window or stop - start < HORIZON or scaled[start:stop].isnan().all():
        raise SystemExit("A part has too few values. Try a shorter WINDOW, HORIZON or SEASON.")
    inputs = filled(lag)[start - window : stop - HORIZON].unfold(0, window, 1)
    return inputs, scaled[start:stop].unfold(0, HORIZON, 1)


training, validation = examples_in(WINDOW, first), examples_in(first, second)
test = examples_in(second, len(series))
last_seasons, _ = examples_in(second, len(series), window=SEASON, lag=SEASON)


class Forecaster(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.read_out = nn.LSTM(1, 32, batch_first=True), nn.Linear(32, HORIZON)

    def forward(self, windows):
        output, _ = self.lstm(windows[:, :, None])
        return windows[:, -1:] + self.read_out(output[:, -1])


def error(forecasts, targets):  # over the observed targets alone
    observed = ~targets.isnan()
    return F.l1_loss(forecasts[observed], targets[observed])


def linear(inputs, targets):  # fitted to the training targets of one step ahead
    observed = ~targets.isnan()
    known = F.pad(training[0][observed], (0, 1), value=1).double()
    weights = torch.linalg.lstsq(known, targets[observed].double(), driver="gelsd").solution
    return F.pad(inputs, (0, 1), value=1) @ weights.float()


torch.manual_seed(0)
model, lowest = Forecaster(), np.inf
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
fading = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, UPDATES)
for update in range(UPDATES + 1):
    rows = torch.randint(len(training[0]), (32,))
    optimizer.zero_grad()
    error(model(training[0][rows]), training[1][rows]).backward()
    optimizer.step()
    fading.step()
    if update % 50 == 0 and (now := error(model(validation[0]), validation[1]).item()) < lowest:
        lowest, best = now, copy.deepcopy(model.state_dict())
model.load_state_dict(best)

with torch.no_grad():
    forecasts = {
        "last value": test[0][:, [-1] * HORIZON],
        "a season ago": last_seasons[:, torch.arange(HORIZON) % SEASON],
        "linear": torch.stack([linear(test[0], step) for step in training[1].T], dim=1),
        "LSTM": model(test[0]),
    }
    for name, each in forecasts.items():
        print(f"{name:14}{spread * error(each, test[1]).item():.6g}")
    print("The next values:", mean + spread * model(filled()[None, -WINDOW:])[0].numpy())
```

## Recap

Cut a series in time order, and scale it by the training part alone. Slide a window along it to make examples, and score only the values that were observed. Set every forecast beside the last value, the last season and a linear model. A plot that looks right proves nothing, and a result that looks too good is usually a leak.

**1.** You make all the windows, shuffle them, and keep a fifth for testing. Why is the score too good?

:::Answer
Almost every test window has a neighbour in the training set, with nearly the same inputs and targets. The model can score well by remembering, which will not help with the future.
:::

**2.** You want to use the temperature as well, to forecast bicycle rentals. What changes?

:::Answer
The inputs become `(batch, time, 2)`, each feature scaled by its own training mean and spread, and the layer becomes `nn.LSTM(2, 32)`. Use only temperatures that you would have known. Tomorrow's true temperature is a leak.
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
