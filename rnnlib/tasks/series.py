"""A forecaster's inputs from a table, and a note on its result. Needs only NumPy and pandas."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd


def even_steps(rows: pd.DataFrame, step: str, real: Collection[float] = ()) -> pd.DataFrame:
    """Return one row for each step, in time order, with NaN in the gaps.

    `rows` has times for its index, and `step` is a pandas frequency. A row that would have to be
    merged or moved is refused. So is a repeated outlier, such as -99, unless it is in `real`.
    """
    rows = rows.dropna(how="all")
    if not rows.count().all() or not isinstance(rows.index, pd.DatetimeIndex) or rows.index.hasnans:
        raise ValueError(f"A column has no values, or a row has no date. The table is\n{rows}")
    for name, column in rows.items():
        _refuse_text(name, column)
        _refuse_missing_markers(name, column, real)
    steps = pd.date_range(rows.index.min(), rows.index.max(), freq=step)
    if len(twice := rows.index[rows.index.duplicated()]):
        raise ValueError(f"{twice[0]} comes twice. Is it a copy, or is its hour in another column?")
    if len(between := rows.index.difference(steps)):
        raise ValueError(f"{between[0]} is between two steps. Check the step and the time zone.")
    if len(rows) < 0.6 * len(steps):
        raise ValueError(f"Only {len(rows)} of {len(steps)} steps have a row. Check the step.")
    return rows.astype(float).reindex(steps)


def model_inputs(
    series: pd.DataFrame, known: Collection[str], calendar: Mapping[str, int], horizon: int
) -> pd.DataFrame:
    """Return a column for each feature, up to one horizon after the last value of the first.

    `series` is from `even_steps`. Each `known` column is moved one horizon earlier. `calendar`
    gives parts of the date with their periods, and each becomes a sine and a cosine.
    """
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
    return table


def forecast_note(
    forecasts: pd.DataFrame, errors: pd.Series, window: pd.DataFrame, charted: str, unit: str
) -> str:
    """Return a page's note: the best method and the `charted` one, and the gaps in `window`."""
    winner, rounded = errors.idxmin(), f"%.{max(0, int(3 - np.log10(errors.max())))}f"
    is_gap = window.set_axis(window.index.astype(str)).isna().stack()
    gaps = ", ".join(map(" ".join, is_gap.index[is_gap])) or "none"
    paragraphs = [
        forecasts.filter([winner, charted]).to_string(float_format=rounded, index_names=False),
        f"“{winner}” did best on the latest data. The average errors, in {unit}:",
        errors.to_string(float_format=rounded),
        f"The charts explain “{charted}”. There, “2 ahead” means 2 steps after the date shown.",
        f"Missing, and filled in for the charts: {gaps}.",
    ]
    return "\n\n".join(paragraphs)


def _refuse_text(name: str, column: pd.Series) -> None:
    if not pd.api.types.is_numeric_dtype(column):
        forms = column.astype(str).str.replace(r"\d+", "0", regex=True)  # to show one of each
        fix = "Set decimal or na_values" if "0" in str({*forms}) else "Turn words into numbers"
        raise ValueError(f"{name} has text: {list(column[~forms.duplicated()])[:5]}. {fix}.")


def _refuse_missing_markers(name: str, column: pd.Series, real: Collection[float]) -> None:
    """Refuse an extreme value that is infinite, or repeated and far from the others."""
    values, counts = np.unique(column.dropna().astype(float), return_counts=True)
    jumps = np.diff(values)
    for end in (0, -1) if len(jumps) else ():
        is_outlier = counts[end] > 1 and jumps[end] > 20 * np.median(jumps)
        if (is_outlier or np.isinf(values[end])) and values[end] not in real:
            raise ValueError(f"Is {values[end]} in {name} real? Add it to na_values, or real.")
