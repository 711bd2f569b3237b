# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
#   rnnlib:
#     edition: 641a9edc766991bd
# ---

# %% jupyter={"source_hidden": true}
# In Colab, run this cell to install the course. Anywhere else it does nothing.
import sys
from importlib.util import find_spec

if "google.colab" in sys.modules and not find_spec("rnnlib"):
    from google.colab import files

    print("Choose the course's zip or wheel.")
    package = "./" + next(iter(files.upload()))
    get_ipython().run_line_magic("pip", f'install --quiet "{package}"')

# %% [markdown]
# # 19. A forecast
#
# **Your forecast lies almost on top of the truth. Is it any good?**
#
# Sales, temperatures and heartbeats are **time series**: numbers measured at even steps. To **forecast** one is to say what comes next. The model is the easy part. The hard part is to avoid fooling yourself. You will test an LSTM against simple methods on two series, and then on a file of your own.
#
# *About an hour, after lesson 10. Running every cell takes about half a minute.*

# %%
import copy
import csv
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from matplotlib.cbook import get_sample_data
from torch import nn

from rnncourse.lesson import checked, diagram, guess, progress, reveal
from rnnlib import explore, viz
from rnnlib.tasks import bicycles

SEED = 0  # decides every random draw below; try another


# %% [markdown]
# ## A series with a memory
#
# The Mackey-Glass equation is a model of how the body controls its number of blood cells. What is made now depends on the level 17 days ago, and that delay gives a rhythm that never quite repeats. We measure every third day, with a little noise. One wave lasts about 50 days, which happens to be 17 measurements.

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
# ## From one series to many examples
#
# The model will read a **window** of recent values, and give the next few. How many it gives is the **horizon**. In the diagram, see where the series is cut, and in what order the parts come.

# %%
diagram("forecast")


# %% [markdown]
# The **training** part changes the weights, the **validation** part tells us when to stop, and the **test** part gives the final score. Never shuffle before you cut. Neighbouring windows share nearly all their values, so a shuffled test set would be a near copy of the training set. In use the model will know only the past, so test it on the future.
#
# Gates need inputs of about size 1, or they are stuck at 0 or 1 from the start. So we subtract a mean, and divide by a standard deviation, which we will call the spread. Both must come from the training part alone. Any path by which the future reaches the model is called **leakage**.
#
# ### Exercise: `split_and_scale`

# %% tags=["exercise"]
def split_and_scale(series):
    """Cut at len(series) * 7 // 10 and at len(series) * 8 // 10.

    Return four things: training, validation, test and spread. The spread is the training part's
    std, and all three parts are scaled by it and by the training part's mean.
    """
    raise NotImplementedError


split_and_scale = checked(split_and_scale)


# %% [markdown] editable=false
# <details>
# <summary>Hint</summary>
#
# Work out `mean` and `spread` from `series[:first]`. Scale the whole series with them, and then slice it.
#
# </details>

# %% [markdown] editable=false
# <details>
# <summary>Solution</summary>
#
# ```python
# def split_and_scale(series):
#     first, second = len(series) * 7 // 10, len(series) * 8 // 10
#     mean, spread = series[:first].mean(), series[:first].std()
#     scaled = (series - mean) / spread
#     return scaled[:first], scaled[first:second], scaled[second:], spread
# ```
#
# </details>

# %% [markdown]
# Now slide a window along each part. With a window of 3 and a horizon of 2, the series `[1, 2, 3, 4, 5, 6]` gives two examples:
#
# ```
# inputs    [[1, 2, 3],      targets   [[4, 5],
#            [2, 3, 4]]                 [5, 6]]
# ```
#
# ### Exercise: `forecast_windows`

# %% tags=["exercise"]
def forecast_windows(series, window, horizon):
    """Return two arrays: inputs (examples, window), and targets (examples, horizon)."""
    raise NotImplementedError


forecast_windows = checked(forecast_windows)


# %% [markdown] editable=false
# <details>
# <summary>Hint</summary>
#
# Think of the `cut` between a window and its targets. The first is at `window`, and the last at `len(series) - horizon`.
#
# </details>

# %% [markdown] editable=false
# <details>
# <summary>Solution</summary>
#
# ```python
# def forecast_windows(series, window, horizon):
#     cuts = range(window, len(series) - horizon + 1)
#     inputs = np.array([series[cut - window : cut] for cut in cuts])
#     targets = np.array([series[cut : cut + horizon] for cut in cuts])
#     return inputs, targets
# ```
#
# </details>

# %%
def prepare(series, window, horizon):
    *parts, spread = split_and_scale(series)
    if len(parts[1]) < window + horizon:
        needed = 10 * (window + horizon + 1)
        raise ValueError(f"This needs {needed} values, not {len(series)}. Try a shorter window.")
    return *(forecast_windows(part, window, horizon) for part in parts), spread


training, validation, test, spread = prepare(cells, window=24, horizon=6)
print("inputs", training[0].shape, "  targets", training[1].shape)


# %% [markdown]
# ## Three baselines first
#
# A **baseline** is a simple method that a model must beat to be worth having. The simplest says that nothing will change, and repeats the *last value*. If the series has a rhythm, called a *season*, a better one repeats the last whole season: tomorrow at nine will be like today at nine.
#
# ### Exercise: `seasonal_forecast`

# %% tags=["exercise"]
def seasonal_forecast(inputs, season, horizon):
    """Repeat the last `season` values of each window, as often as needed. Return (examples, horizon).

    With a season of 2 and a horizon of 3, the window [5, 6, 7, 8] gives [7, 8, 7].
    """
    raise NotImplementedError


seasonal_forecast = checked(seasonal_forecast)


# %% [markdown] editable=false
# <details>
# <summary>Hint</summary>
#
# `inputs[:, -season:]` is the last season. Step `k` of the forecast is its column `k % season`.
#
# </details>

# %% [markdown] editable=false
# <details>
# <summary>Solution</summary>
#
# ```python
# def seasonal_forecast(inputs, season, horizon):
#     return inputs[:, -season:][:, np.arange(horizon) % season]
# ```
#
# </details>

# %% [markdown]
# A season of 1 gives the last value. The third baseline is a *linear model*: each forecast is a weighted sum of the window, plus a bias. `lstsq` finds the weights with the least squared error, with no training loop.
#
# We score by the **mean absolute error**, multiplied by the spread to bring it back to the series' own units.

# %%
def linear_forecast(training, inputs):
    def with_ones(windows):  # a column for the bias
        return np.column_stack([windows, np.ones(len(windows))])

    return with_ones(inputs) @ np.linalg.lstsq(with_ones(training[0]), training[1])[0]


def baselines(training, inputs, season):
    horizon = training[1].shape[1]
    return {
        "last value": seasonal_forecast(inputs, 1, horizon),
        "a season ago": seasonal_forecast(inputs, season, horizon),
        "linear": linear_forecast(training, inputs),
    }


# %% [markdown]
# ## The LSTM
#
# It reads one number at each step. With `batch_first=True` it takes `(batch, time, features)`, so the windows need a last axis of size 1. From its last $h$, an output layer gives the whole horizon at once.
#
# We ask it for the *change* from the last value. A series often drifts to levels that training never saw, and its changes drift much less.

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
# The targets are numbers, not classes, so the loss measures how far off we are. A *scheduler* lowers the learning rate a little at each update. Every 50 updates we try the validation part, and at the end we go back to the weights that did best there. This is **early stopping**.

# %%
def fit(training, validation, seed, updates=600):
    torch.manual_seed(seed)
    inputs, targets = (torch.tensor(array).float() for array in training)
    model, lowest = Forecaster(targets.shape[1]), np.inf
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    fading = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, updates)  # the rate falls to 0
    for update in range(1, updates + 1):
        rows = torch.randint(len(inputs), (32,))
        optimizer.zero_grad()
        F.l1_loss(model(inputs[rows]), targets[rows]).backward()  # the mean absolute error
        optimizer.step()
        fading.step()
        if update % 50 == 0:
            error = np.abs(forecast(model, validation[0]) - validation[1]).mean()
            if error < lowest:
                lowest, best = error, copy.deepcopy(model.state_dict())
    model.load_state_dict(best)
    return model.eval()


direct = [fit(training, validation, SEED + k) for k in viz.progress_bar(range(3))]


# %% [markdown]
# ## One step, or many
#
# Our model gives six steps at once, which is called a **direct** forecast. The other way is to train for one step, add that forecast to the window as if it had happened, and ask again. That is a **recursive** forecast, and it is how a language model writes.
#
# ### Exercise: `roll_forward`

# %% tags=["exercise"]
def roll_forward(next_value, inputs, horizon):
    """`next_value` takes windows (examples, window), and gives (examples, 1).

    Return (examples, horizon). The window slides along, and stays the same length.
    """
    raise NotImplementedError


roll_forward = checked(roll_forward)

# %% [markdown] editable=false
# <details>
# <summary>Hint</summary>
#
# The next window is `inputs[:, 1:]` with the new forecast joined on, by `np.concatenate(..., axis=1)`.
#
# </details>

# %% [markdown] editable=false
# <details>
# <summary>Solution</summary>
#
# ```python
# def roll_forward(next_value, inputs, horizon):
#     forecasts = []
#     for _ in range(horizon):
#         forecasts.append(next_value(inputs))
#         inputs = np.concatenate([inputs[:, 1:], forecasts[-1]], axis=1)
#     return np.concatenate(forecasts, axis=1)
# ```
#
# </details>

# %% [markdown]
# **Predict.** Six steps ahead, how will the direct LSTM's error compare with the linear model's?

# %% jupyter={"source_hidden": true}
# Run this cell to make your guess.
guess("against the line", "It will be larger", "About the same", "About half of it, or less")

# %%
one_step = [fit(*prepare(cells, 24, 1)[:2], SEED + k) for k in viz.progress_bar(range(3))]
forecasts = baselines(training, test[0], season=17) | {
    "LSTM, direct": [forecast(model, test[0]) for model in direct],
    "LSTM, recursive": [roll_forward(partial(forecast, m), test[0], 6) for m in one_step],
}
errors = {name: spread * np.abs(each - test[1]).mean(axis=-2) for name, each in forecasts.items()}
viz.plot_lines(
    errors,
    at=range(1, 7),
    x="steps ahead",
    y="mean absolute error",
    log=True,
    limits=(0.01, 1),
    caption="The test error of three baselines, and of three seeds of each kind of LSTM.",
)

# %% jupyter={"source_hidden": true}
# After the experiment, run this cell to see your guess beside the result.
reveal(
    "against the line",
    lambda: (
        f"Six steps ahead the linear model is off by {errors['linear'][-1]:.3f}, and the median direct LSTM by {np.median(errors['LSTM, direct'][:, -1]):.3f}."
    ),
    "The tempting answer is “about the same”, because the waves look regular, and a linear model is good at regular waves. But no two of these are alike.",
)

# %% [markdown] editable=false
# <details>
# <summary><b>The explanation.</b> Open it once you have run the experiment.</summary>
#
# This series suits an LSTM. Its past really does decide its future, by a rule that is far from linear, and there are plenty of examples. No method can reach zero, because the noise in each measurement cannot be forecast.
#
# The recursive forecast starts a little worse than the direct one, and the gap grows. It has to read its own mistakes, which it never met in training.
#
# </details>

# %% [markdown]
# ## The gates, over a series
#
# The explorer takes numbers as well as text. The top band is the input, coloured by one unit's forget gate. Beneath it is the one-step forecast beside the value that really came next. See how many steps the model needs before it matches the truth. Then try other units, and look for a gate that rises and falls with the waves.

# %%
stretch = split_and_scale(cells)[2][:81]
explore(
    one_step[0], stretch[:-1], target=stretch[1:], signal="f", views=["text", "outputs", "units"]
)

# %% [markdown]
# ## A share price
#
# Matplotlib comes with Google's daily share price from 2004 to 2008. We train the same model to give tomorrow's closing price, and plot it on days that it never saw.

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
# **Predict.** On what percentage of days does the model rightly say whether the price will go up or down?

# %% jupyter={"source_hidden": true}
# Run this cell to make your guess.
guess("up or down")


# %%
def score_trader(name, said):
    today, tomorrow = future[0][:, -1:], future[1]
    error = dollars * np.abs(said - tomorrow).mean()
    right = np.mean((said > today) == (tomorrow > today))
    print(f"{name:24} off by ${error:5.2f}, and right about the direction {right:.0%} of the time")
    return error, right


by_lstm = [score_trader(f"LSTM, seed {k}", forecast(m, future[0])) for k, m in enumerate(traders)]
by_copying = dollars * np.abs(future[0][:, -1:] - future[1]).mean()
print(f"{'the last value':24} off by ${by_copying:5.2f}")

# %% jupyter={"source_hidden": true}
# After the experiment, run this cell to see your guess beside the result.
reveal(
    "up or down",
    lambda: f"The median model is right on {np.median(by_lstm, axis=0)[1]:.0%} of the days.",
    "A high number is tempting, because the two curves turn together. Look again: the forecast turns one day after the price does.",
)

# %% [markdown] editable=false
# <details>
# <summary><b>The explanation.</b> Open it once you have run the experiment.</summary>
#
# The forecast is yesterday's price, drawn a day late. Over many days a shift of one is hard to see, so the plot looks superb. The model was free to add any change that it could foresee, and found none. It does no better than the last value, and calls the direction about as well as a coin. (With under 200 days, luck alone can put a seed several points either side of 50%.) Pictures like this one fill the internet. Never judge a forecast by its plot, or without a baseline.
#
# </details>

# %% [markdown]
# ## Too good to be true
#
# Prices are noisy, so it seems sensible to smooth the inputs first, with a mean over three days. We try two such means. One takes a day and the two before it. The other is *centred*, and takes a day and its two neighbours. The targets are still the true prices, and the linear model is enough to make the point.

# %%
smoothed = {}
for name, is_centred in {"smoothed, looking back": False, "smoothed, centred": True}.items():
    smooth = pd.Series(prices).rolling(3, center=is_centred, min_periods=1).mean().to_numpy()
    old, _, new, _ = prepare(smooth, window=32, horizon=1)
    smoothed[name] = score_trader(name, linear_forecast((old[0], past[1]), new[0]))


# %% [markdown]
# One argument, `center=True`, has made us rich. But today's centred mean has tomorrow's price in it, and the model has learned to dig it out. On a real morning that number would not exist yet.
#
# Of every input, ask: *would I have known this at that moment?* Filling a gap from both sides leaks in the same way. When a result surprises you by being good, look for the leak first.
#
# ## A series of your own
#
# Real files are untidy. This reader finds the header under any title, sorts the rows, and fills each gap with the value before it. Several rows within one step are averaged, and times with a zone are put into UTC. It does not guess what `03/04/2025` or `1,325` means: it asks you. You can use it without reading it, but always check the line that it prints.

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
    series = numbers.set_axis(times).dropna().resample(every).mean()  # in order, gaps as NaN
    print(f"{len(table)} rows make {len(series)} steps, of which {series.isna().sum()} are gaps.")
    print(f"The values run from {series.min():g} to {series.max():g}.")
    if not series.isna().mean() < 0.4:
        raise ValueError(f"There are too many gaps. Is every={every!r} right for this file?")
    return series.ffill().to_numpy()


# %% [markdown]
# Set `SOURCE` to the path of your file, and change the names and forms below it to suit. Until then it reads a made-up file in the style of a German spreadsheet.
#
# Or set it to `"bicycles"`, with a `WINDOW` of 48 and a `SEASON` of 24, to download two years of hourly bicycle rentals in Washington. That is the Bike Sharing data set of Hadi Fanaee-T (UCI Machine Learning Repository, DOI 10.24432/C5W894, CC BY 4.0).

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
        mine = bicycles()
    else:
        mine = read_series(SOURCE or write_example(Path(folder) / "example.csv"), **FORM)

# %%
my_training, my_validation, my_test, my_spread = prepare(mine, WINDOW, HORIZON)
contest = baselines(my_training, my_test[0], SEASON)
for k in viz.progress_bar(range(3)):
    contest[f"LSTM, seed {k}"] = forecast(fit(my_training, my_validation, SEED + k), my_test[0])
for name, answers in contest.items():
    print(f"{name:14} off by {my_spread * np.abs(answers - my_test[1]).mean():.4g}")

# %% [markdown] editable=false
# On the made-up file the linear model is about as good as the LSTM, or better. That is common, when a series is a rhythm plus noise. If a baseline does as well on yours, use the baseline.
#
# ## The whole program
#
# Save this as `forecast.py`, in any folder, and run `python forecast.py`. It needs PyTorch, NumPy and pandas, and nothing from this course. For your own file, paste `read_series` into it, add `import csv` and `from pathlib import Path`, and call it in place of the three lines that make `hours` and `series`.
#
# ```python
# import copy
#
# import numpy as np
# import pandas as pd
# import torch
# import torch.nn.functional as F
# from torch import nn
#
# WINDOW, HORIZON, SEASON, UPDATES = 48, 6, 24, 600
#
# # For a tidy file: series = pd.read_csv("mine.csv")["sales"].to_numpy(float)
# hours = np.arange(3000)
# series = 50 + 20 * np.sin(2 * np.pi * hours / 24) * (hours // 24 % 7 < 5)
# series += np.random.default_rng(0).normal(size=len(hours))
#
# first, second = len(series) * 7 // 10, len(series) * 8 // 10
# if second - first < WINDOW + HORIZON or WINDOW < SEASON:
#     raise SystemExit(f"WINDOW should be from SEASON to {second - first - HORIZON}, for this series.")
# if not np.isfinite(series).all() or series[:first].std() == 0:
#     raise SystemExit("The series has gaps, or its training part never changes.")
# mean, spread = series[:first].mean(), series[:first].std()
# scaled = torch.tensor((series - mean) / spread).float()
# parts = (part.unfold(0, WINDOW + HORIZON, 1) for part in scaled.tensor_split([first, second]))
# training, validation, test = (part.split([WINDOW, HORIZON], dim=1) for part in parts)
#
#
# class Forecaster(nn.Module):
#     def __init__(self):
#         super().__init__()
#         self.lstm, self.read_out = nn.LSTM(1, 32, batch_first=True), nn.Linear(32, HORIZON)
#
#     def forward(self, windows):
#         output, _ = self.lstm(windows[:, :, None])
#         return windows[:, -1:] + self.read_out(output[:, -1])
#
#
# @torch.no_grad()
# def error(method, part):
#     return spread * F.l1_loss(method(part[0]), part[1]).item()
#
#
# torch.manual_seed(0)
# model, lowest = Forecaster(), np.inf
# optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
# fading = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, UPDATES)
# for update in range(UPDATES + 1):
#     rows = torch.randint(len(training[0]), (32,))
#     optimizer.zero_grad()
#     F.l1_loss(model(training[0][rows]), training[1][rows]).backward()
#     optimizer.step()
#     fading.step()
#     if update % 50 == 0 and (now := error(model, validation)) < lowest:
#         lowest, best = now, copy.deepcopy(model.state_dict())
# model.load_state_dict(best)
#
# line = np.linalg.lstsq(F.pad(training[0], (0, 1), value=1).numpy(), training[1].numpy())[0]
# methods = {
#     "last value": lambda x: x[:, [-1] * HORIZON],
#     "a season ago": lambda x: x[:, -SEASON:][:, torch.arange(HORIZON) % SEASON],
#     "linear": lambda x: F.pad(x, (0, 1), value=1) @ torch.tensor(line),
#     "LSTM": model,
# }
# print(pd.Series({name: error(method, test) for name, method in methods.items()}).to_string())
# print("The next values:", mean + spread * model(scaled[None, -WINDOW:])[0].detach().numpy())
# ```
#
# ## Recap
#
# Cut a series in time order, and scale it by the training part alone. Slide a window along it to make examples. Set every forecast beside the last value, the last season and a linear model. A plot that looks right proves nothing, and a result that looks too good is usually a leak.
#
# **1.** You make all the windows, shuffle them, and keep a fifth for testing. Why is the score too good?
#
# <details>
# <summary>Answer</summary>
#
# Almost every test window has a neighbour in the training set, with nearly the same inputs and targets. The model can score well by remembering, which will not help with the future.
#
# </details>
# <p></p>
#
# **2.** You want to use the temperature as well, to forecast bicycle rentals. What changes?
#
# <details>
# <summary>Answer</summary>
#
# The inputs become `(batch, time, 2)`, each feature scaled by its own training mean and spread, and the layer becomes `nn.LSTM(2, 32)`. Use only temperatures that you would have known. Tomorrow's true temperature is a leak.
#
# </details>
# <p></p>
#
# **3.** The LSTM's error is 3% below the linear model's, with one seed. What do you report?
#
# <details>
# <summary>Answer</summary>
#
# Nothing yet. Train several seeds, and see whether the lead is larger than the differences among them. Then ask whether 3% is worth the trouble.
#
# </details>
# <p></p>
#
# **The original papers.** The series is from Mackey and Glass, *Oscillation and Chaos in Physiological Control Systems* (1977). Hyndman and Athanasopoulos, *Forecasting: Principles and Practice*, is a free book on baselines and on judging forecasts.

# %%
progress(19)
