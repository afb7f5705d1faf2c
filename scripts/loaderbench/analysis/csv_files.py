"""The CSV files and their columns, which are public: add to them, never rename or remove."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from loaderbench.analysis import ingestion, limits, training
from loaderbench.analysis.summary import SETTINGS
from loaderbench.analysis.trial_rows import FIGURES
from loaderbench.records import Record, write_text

_RATE = ("samples_per_s", "samples_per_s_low", "samples_per_s_high")
_STORAGE = (
    *("way", "delivered_bytes_per_s", "read_amplification", "cost_per_epoch", "first_epoch_cost"),
    *("faults", "retries"),
)
_TRAINING = ("device", "full_samples", *training.PROJECTIONS, "weak_shuffle")
_VERDICT = ("status", "reason", "samples")
_CONDITIONS = (
    "epochs",
    "synthetic",
    "emulated",
    "emulated_consumer",
    "cold_start",
    "hardware",
    "log",
)

COLUMNS = {
    "summary": (
        *SETTINGS,
        *_VERDICT,
        "rank",
        *_RATE,
        *FIGURES[1:],
        *_STORAGE,
        *_TRAINING,
        *limits.COLUMNS,
        "repetitions",
        *_CONDITIONS,
    ),
    "trials": (
        *SETTINGS,
        "repetition",
        *_VERDICT,
        *FIGURES,
        *_STORAGE,
        *_TRAINING,
        *("probe_samples_per_s", "probe_s", "total_s"),
        *_CONDITIONS,
        "started",
        "record",
    ),
    "ingestion": (
        *("experiment", "dataset", "format", "mode", *_VERDICT, "rank", *_RATE, "bytes_per_s"),
        *ingestion.FIGURES,
        *("repetitions", "synthetic", "filesystem", "hardware", "log"),
    ),
}


def write_csv(path: Path, rows: Sequence[Record]) -> None:
    columns = COLUMNS[path.stem]
    cells = [[_cell(row.get(column)) for column in columns] for row in rows]
    write_text(path, pd.DataFrame(cells, columns=columns, dtype=object).to_csv(index=False))


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value) if abs(value) >= 1e6 or value.is_integer() else float(f"{value:.6g}")
    # A spreadsheet would run these as formulas.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
