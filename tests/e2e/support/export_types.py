"""What must hold of the exports of exports.test.ts, loaded as docs/reference/results.md shows."""

import json
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

LISTINGS = ["runs", "results", "compare", "failures"]


def as_loaded(name: str, value: Any, from_csv: bool) -> Any:
    """Give what a field of the JSON listing should be in a frame."""
    if name.endswith("_at"):
        return datetime.fromisoformat(value)
    if from_csv and isinstance(value, list):
        return ";".join(value) or None
    return value


def agrees(loaded: Any, wanted: Any) -> bool:
    if isinstance(loaded, np.generic | np.ndarray):
        loaded = loaded.tolist()
    if wanted is None:
        return bool(pd.isna(loaded))
    if isinstance(wanted, bool) != isinstance(loaded, bool):
        return False
    if isinstance(wanted, float) and isinstance(loaded, float):
        return bool(np.isclose(loaded, wanted, rtol=1e-12, atol=0))
    return bool(loaded == wanted)


def check(load: Callable[[str], Any], suffix: str) -> None:
    for listing in LISTINGS:
        rows = json.loads(Path(f"{listing}.json").read_text(encoding="utf-8"))
        table = load(f"{listing}.{suffix}")
        frame = table if isinstance(table, pd.DataFrame) else table.df()
        assert len(frame) == len(rows) > 0, listing
        for index, row in enumerate(rows):
            assert set(row) <= set(frame.columns), listing
            for name in frame.columns:
                wanted = as_loaded(name, row[name], suffix == "csv") if name in row else None
                loaded = frame[name][index]
                assert agrees(loaded, wanted), (load.__name__, listing, name, loaded, wanted)
