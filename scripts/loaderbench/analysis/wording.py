"""Names for rows and contests, the same in the terminal and in the report."""

from collections import Counter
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
from loaderbench.system.text import counted, number

BUILT_IN_EXPERIMENTS = ("ingestion", "loading", "training", "random-jpegs", "first-look", "tune")
TRANSFORMS = {
    "decode": "decoded only",
    "augment": "with random flips and cutouts",
    "train": "with random crops and flips",
    "randaugment": "with random crops, flips and RandAugment",
    "eval": "with central crops",
    "detect": "resized and flipped for a detector",
    "segment": "with random scales, crops and flips",
    "frames": "as random clips",
    "waveform": "as waveforms",
    "tokens": "as packed sequences",
    "examples": "as whole examples",
}
_STORAGES = {"local": "the local disk", "minio": "MinIO"}


def dataset_label(row: LoaderRow | WriteRow | ResumeRow) -> str:
    name = "random JPEGs" if row.dataset == "random" else row.dataset
    return f"{name} (synthetic)" if row.synthetic else row.dataset


def emulated_label(name: str, emulated: object) -> str:
    return f"{name} (emulated)" if emulated and "emulated" not in name else name


def form_label(row: OnData) -> str:
    """What was done to data that does not have the source's bytes."""
    if row.short_side == ORIGINAL:
        return label("keep_bytes", False)
    return label("short_side", row.short_side)


def storage_label(row: LoaderRow | ResumeRow) -> str:
    return _STORAGES.get(row.storage) or emulated_label(row.storage, row.emulated)


def transform_label(name: str) -> str:
    return TRANSFORMS.get(name, f"with your transform '{name}'")


def contest_title(row: LoaderRow | WriteRow | ResumeRow) -> str:
    """Such as "Your data, from the local disk, with random crops and flips"."""
    parts = _written(row) if isinstance(row, WriteRow) else _read(row)
    is_users = row.experiment and row.experiment not in BUILT_IN_EXPERIMENTS
    return ", ".join(parts) + (f" (experiment {row.experiment})" if is_users else "")


def _data(row: LoaderRow | WriteRow | ResumeRow) -> list[str]:
    name = "Your data" if row.dataset == "data" else f"The dataset {dataset_label(row)}"
    return [name] if row.keep_bytes or row.stands_in else [name, form_label(row)]


def _written(row: WriteRow) -> list[str]:
    form = "raw arrays of 1024 x 1024 x 3" if row.mode == "raw" else "encoded files"
    return [*_data(row), f"written as {form}" + ("" if row.experiment else " for the trials")]


def _read(row: LoaderRow | ResumeRow) -> list[str]:
    origin = "copied first from" if row.access == "copy" else "from"
    parts = [*_data(row), f"{origin} {storage_label(row)}", transform_label(row.transform)]
    parts += [
        label(name, value)
        for name, facts, value in shown(row)
        if facts.label and not facts.is_choice and name not in (*settings_of(OnData), "transform")
    ]
    if isinstance(row, LoaderRow) and row.consumer != NO_CONSUMER:
        parts.append(f"feeding {emulated_label(row.consumer, row.emulated_consumer)}")
    return parts


def choice_in_words(row: RatedLoader) -> str:
    """Such as "tuned pytorch with 2 workers and batches of 64"."""
    decoder = f"the decoder {row.decoder}, " if row.decoder else ""
    sorting = " by length" if row.batching == "by_length" else ""
    workers = counted(row.workers, "worker")
    batches = f"batches of {row.batch_size}{sorting}"
    name = "faster(loader) on pytorch" if row.recipe == "faster" else f"{row.recipe} {row.loader}"
    return f"{name} with {decoder}{workers} and {batches}"


def settings_label(row: object) -> str:
    """The label of a write's row, of a loader's row, or of the tuner's choice."""
    return row.format if isinstance(row, WriteRow) else choice_label(row)


def row_name(row: LoaderRow | WriteRow) -> str:
    if isinstance(row, WriteRow):
        return f"{row.format} ({row.mode})"
    return f"{row.recipe} {row.loader} from {storage_label(row)}"


def entry_labels(rivals: Sequence[Result]) -> list[str]:
    """For each rival its format, or its loader and the settings that tell it from the others."""
    loaders = [each for each in rivals if isinstance(each, Settings)]
    names = [n for n, facts in settings_of(Settings).items() if facts.is_choice and n != "loader"]
    varying = {n for n in names if len({str(getattr(each, n)) for each in loaders}) > 1} - {"knobs"}
    knobs = {(each.loader, each.recipe, str(each.knobs)) for each in loaders}
    tried = Counter((loader, recipe) for loader, recipe, _knobs in knobs)

    def label_of(row: Settings) -> str:
        shown = varying | {"knobs"} if tried[row.loader, row.recipe] > 1 else varying
        return ", ".join([row.loader, *(label(n, getattr(row, n)) for n in names if n in shown)])

    return [label_of(row) if isinstance(row, Settings) else settings_label(row) for row in rivals]


def entry_label(row: Result, rivals: Sequence[Result]) -> str:
    return entry_labels([row, *rivals])[0]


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


def money(value: float, currency: str) -> str:
    """Formats an amount with three significant digits and no exponent."""
    amount = "under 0.01" if 0 < value < 0.01 else f"{Decimal(f'{value:.3g}'):,f}"
    return f"{amount} {currency}".strip()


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


def reencoded_note(row: LoaderRow) -> str:
    return f"{counted(row.reencoded_files, 'file')} re-encoded" if row.reencoded_files else ""


def again_with(setting: str) -> str:
    return f"run the same command with `--config {setting}`"


def plain(text: str) -> str:
    """A sentence without the backticks that mark its code, for where code cannot be shown."""
    return text.replace("`", "")


def place_labels(rivals: Sequence[Rated]) -> list[str]:
    sharing = Counter(row.rank for row in rivals)
    return [f"{row.rank}{'=' * (sharing[row.rank] > 1)}" if row.rank else "" for row in rivals]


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
