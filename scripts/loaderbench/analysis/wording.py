"""Names for rows and contests, the same in the terminal and in the report."""

from collections.abc import Sequence
from decimal import Decimal

from loaderbench.model.columns import LoaderRow, Rated, RatedLoader, Result, ResumeRow, WriteRow
from loaderbench.model.settings import (
    NO_CONSUMER,
    ORIGINAL,
    OnData,
    Settings,
    choice_label,
    label,
    settings_of,
    shown,
)
from loaderbench.model.tables import Tuning

BYTE_UNITS = ("B", "kB", "MB", "GB", "TB")


def dataset_label(row: LoaderRow | WriteRow | ResumeRow) -> str:
    return f"{row.dataset} (synthetic)" if row.synthetic else row.dataset


def emulated_label(name: str, emulated: object) -> str:
    return f"{name} (emulated)" if emulated and "emulated" not in name else name


def form_label(row: OnData) -> str:
    """What was done to data that does not have the source's bytes."""
    if row.short_side == ORIGINAL:
        return label("keep_bytes", False)
    return label("short_side", row.short_side)


def contest_title(row: LoaderRow | WriteRow | ResumeRow) -> str:
    if isinstance(row, WriteRow):
        form = "raw 1024 x 1024 x 3 arrays" if row.mode == "raw" else "encoded files"
        if not row.keep_bytes:
            form += f", {form_label(row)}"
        return f"{row.experiment or 'once, for the trials'}: writing {dataset_label(row)} as {form}"
    origin = "copied first from" if row.access == "copy" else "from"
    storage = emulated_label(row.storage, row.emulated)
    parts = [f"{row.experiment}: {dataset_label(row)} {origin} {storage}"]
    if not row.keep_bytes:
        parts.append(form_label(row))
    parts += [
        label(name, value)
        for name, facts, value in shown(row)
        if facts.label and not facts.is_choice and name not in settings_of(OnData)
    ]
    if isinstance(row, LoaderRow) and row.consumer != NO_CONSUMER:
        parts.append(f"into {emulated_label(row.consumer, row.emulated_consumer)}")
    return ", ".join(parts)


def settings_label(row: object) -> str:
    """The label of a write's row, of a loader's row, or of the tuner's choice."""
    return row.format if isinstance(row, WriteRow) else choice_label(row)


def row_name(row: LoaderRow | WriteRow) -> str:
    if isinstance(row, WriteRow):
        return f"{row.format} ({row.mode})"
    return f"{row.recipe} {row.loader} from {row.storage}"


def entry_label(row: Result, rivals: Sequence[Result]) -> str:
    """The format, or the loader and those settings that tell it from its rivals."""
    if not isinstance(row, Settings):
        return settings_label(row)
    loaders = [each for each in rivals if isinstance(each, Settings)]
    alike = [each for each in loaders if (each.loader, each.recipe) == (row.loader, row.recipe)]
    varying = [
        label(name, getattr(row, name))
        for name, facts in settings_of(Settings).items()
        if facts.is_choice and name != "loader"
        if any(
            getattr(r, name) != getattr(row, name) for r in (alike if name == "knobs" else loaders)
        )
    ]
    return ", ".join([row.loader, *varying])


def number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def in_units(row: RatedLoader) -> str:
    """The row's projected rate in its medium's unit, or empty if the medium has none."""
    if not row.units_per_s:
        return ""
    return (
        f"{number(row.units_per_s * row.projected_samples_per_s / row.samples_per_s)} {row.unit}/s"
    )


def interval(estimate: Sequence[float | None]) -> str:
    _value, low, high = estimate
    return "no interval" if low is None else f"{number(low)} to {number(high)}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.2g} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def money(value: float, currency: str) -> str:
    """Formats an amount with three significant digits and no exponent."""
    return f"{Decimal(f'{value:.3g}'):,f} {currency}".strip()


def size(value: float | None) -> str:
    if value is None:
        return ""
    power = min(len(BYTE_UNITS) - 1, (len(str(round(value))) - 1) // 3)
    return f"{number(value / 1000**power)} {BYTE_UNITS[power]}"


def cost_of_shrinking(row: Rated) -> str:
    """Describes what a shrunk or re-encoded copy loses. It is empty for the original data."""
    if not isinstance(row, RatedLoader) or row.shrunk_bytes_share is None:
        return ""
    form = "re-encoded" if row.short_side == ORIGINAL else "shrunk"
    text = (
        f"The {form} data has {row.shrunk_bytes_share:.0%} of the bytes, and its pixels are off by "
        f"{row.shrunk_pixel_error:.1f} levels of 255."
    )
    if row.enlarged_share is None:
        return text
    return (
        f"{text} {row.enlarged_share:.0%} of its crops are enlarged, against "
        f"{row.original_enlarged_share:.0%} of the originals'."
    )


def some_of(names: Sequence[str], most: int) -> str:
    more = f"; and {len(names) - most} more" if names[most:] else ""
    return "; ".join(names[:most]) + more


def times(ratio: Sequence[float | None]) -> str:
    value, low, high = (each and (f"{each:.2f}" if each < 100 else number(each)) for each in ratio)
    return f"{value} times ({'no interval' if low is None else f'{low} to {high}'})"


def printable(text: str) -> str:
    """A library's message must not steer the terminal."""
    return "".join(each for each in text if each.isprintable() or each == "\n")


def place_label(row: Rated, rivals: Sequence[Rated]) -> str:
    tied = sum(rival.rank == row.rank for rival in rivals) > 1
    return f"{row.rank}{'=' if tied else ''}" if row.rank else ""


def tuning_verdict(tuning: Tuning) -> str:
    effort = f"{len(tuning.probes)} probes in {tuning.search_s:,.0f} s"
    if not tuning.probes:
        return "The tuner had nothing to search, since no recipe resumes exactly. See resume.csv."
    if not tuning.winner:
        causes = "; ".join(list(dict.fromkeys(probe.ending for probe in tuning.probes))[:3])
        return f"The tuner found nothing that runs and fits, after {effort}: {causes}."
    fault = tuning.export_fault
    code = f"its code could not be written out: {fault}" if fault else "loader.py builds it"
    return (
        f"The tuner chose {choice_label(tuning.winner)}, after {effort}. "
        f"In {tuning.folder}, winner.yaml measures it again, and {code}."
    )
