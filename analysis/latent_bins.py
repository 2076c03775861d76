"""The parts of a latent's range, in each of which accuracy is found."""

from typing import Any

import numpy as np
import pandas as pd

from .answers import places

_BINS, _LEAST_IN_BIN, _MOST_LEVELS = 4, 3, 8


def bins_of(latent: pd.Series | None) -> np.ndarray | None:
    """For each item, its level or else its quarter of the latent's range; -1 without a value."""
    if latent is None:
        return None
    count = min(_BINS, latent.count() // _LEAST_IN_BIN)
    if count < 2 or latent.nunique() < 2:
        return None
    few = latent.nunique() <= min(_MOST_LEVELS, latent.count() // _LEAST_IN_BIN)
    parts = latent if few else pd.qcut(latent, count, labels=False, duplicates="drop")
    return places(parts, pd.Index(parts.dropna().unique()).sort_values())


def describe_bins(latent: pd.Series | None, bins: np.ndarray | None) -> dict[str, Any] | None:
    if latent is None or bins is None:
        return None
    parts = latent[bins >= 0].groupby(bins[bins >= 0])
    table = parts.agg(median="median", low="min", high="max", items="size")
    return {"name": latent.name} | {column: table[column].tolist() for column in table}
