"""What to distrust in a run: which rows, why, and the remedy. The gravest come first."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from loaderbench.analysis import wording
from loaderbench.analysis.advice import Advice
from loaderbench.analysis.summary import rated
from loaderbench.analysis.verdict.projection import UNCACHED, UNSEPARATED
from loaderbench.analysis.wording import again_with
from loaderbench.model.columns import Rated, RatedLoader, RatedWrite
from loaderbench.model.disturbance import FOREIGN_CORES, is_disturbed
from loaderbench.model.tables import Tables

FOREMOST = 3
ROWS_NAMED = 3
STORE_CORES = 0.1
BUSY_SHARE = 0.8
SHORT_WRITE_S = 1.0
READ_AGAIN = 0.25  # of an epoch's bytes


class Caution(NamedTuple):
    rows: Sequence[Rated]
    text: str


def _lost_its_cache(row: RatedLoader) -> bool:
    if UNCACHED in row.projected_from or row.epochs == 1 or row.max_batches:
        return False
    epoch_bytes = row.delivered_bytes_per_s * row.epoch_s
    return bool(row.disk_read_bytes_per_epoch > READ_AGAIN * epoch_bytes)


def _shared_cores_with_minio(row: RatedLoader) -> bool:
    store = row.store_cpu_cores or 0
    return store > STORE_CORES and store + row.cpu_cores > BUSY_SHARE * row.cores


Row = TypeVar("Row", RatedLoader, RatedWrite)
Check = tuple[Callable[[Row], object], str]

_FOREIGN = f"other programs or a VM's host took over {FOREIGN_CORES} cores. Run on an idle machine."
_OVERLAPPED = "another timed job ran meanwhile. Alone, run the same command with `--forceall`."
_ELSEWHERE = "repetitions from other hardware are left out. Run them all on one kind."
_TRIAL_CHECKS: list[Check[RatedLoader]] = [
    (lambda row: row.overlapped, _OVERLAPPED),
    (
        lambda row: row.entry.fails_to_resume,
        "no exact resume was shown, so `must_resume` rules out a recommendation. See resume.csv.",
    ),
    (
        lambda row: "no audit" in row.checked,
        "there was no audit, so crops, flips and resolution are unproved. Mend the cause that the "
        "column `checked` gives, and run the same command with `retry` as its first argument.",
    ),
    (
        lambda row: row.could_use_detect,
        "the images have boxes, and this transform is not one that detectors train with. For one "
        f"that is, {again_with('transform=detect')}.",
    ),
    (
        lambda row: row.batch_count_gap,
        "ranks got unequal numbers of batches, which hangs a plain DistributedDataParallel loop. "
        "An exported loader evens them out.",
    ),
    (
        lambda row: row.max_batches,
        "epochs were cut off, so start-up weighs more and missing samples cannot be seen. Confirm "
        "your choice without the key `max_batches`.",
    ),
    (
        lambda row: UNSEPARATED in row.projected_from and not row.max_batches,
        "the data was too small to show a steady state, so start-up is in the projected rate. "
        "To tell them apart, {more_samples}.",
    ),
    (
        lambda row: row.synthetic,
        "the data is synthetic. Measure your own with `--config data=PATH`.",
    ),
    (lambda row: is_disturbed(row.foreign_cores, row.cores), _FOREIGN),
    (
        lambda row: row.weak_shuffle,
        "the shuffle is weak at the full size, which spares reads that others make. See "
        "“Shuffle quality” in the report before you use it.",
    ),
    (
        lambda row: row.device == "cpu",
        "the model trained on the CPU, so slowly that it hides most loaders. Use a GPU, or "
        f"{again_with('consumer=emulated-a100')}.",
    ),
    (
        _lost_its_cache,
        "later epochs went back to the disk, though the full size should fit in memory. Free some "
        "memory, and run the same command with `--forceall`.",
    ),
    (
        lambda row: row.emulated,
        "the link is emulated. Confirm the result with your bucket under `storages`.",
    ),
    (
        lambda row: _shared_cores_with_minio(row) and not row.emulated,
        "MinIO took cores from the loader, which a remote store would not do. Confirm the result "
        "with your bucket under `storages`.",
    ),
    (
        lambda row: row.emulated_consumer,
        "the accelerator is emulated, which is kinder than a real one. Confirm the result on your "
        "GPU, with your own step under `consumers`.",
    ),
    (
        lambda row: row.remarks,
        "the loader had to depart from its recipe, and may be slower for it. The column `remarks` "
        "says what it lacks.",
    ),
    (
        lambda row: row.epochs == 1,
        "there was one epoch, so the rate includes set-up and a cold cache. For a later epoch's, "
        f"{again_with('epochs=2')}.",
    ),
    (lambda row: row.repetitions_elsewhere, _ELSEWHERE),
    (
        lambda row: row.cold_start is None,
        "the cache state is unknown, since a server's caches cannot be emptied, nor those of "
        "another user's files checked. The first epoch may be warm. To outgrow those caches, "
        "{more_samples}.",
    ),
    (
        lambda row: row.cold_start is False,
        "the page cache could not be shown to be cold at the start. Name a folder on a real disk "
        "with `--directory FOLDER`.",
    ),
]
_WRITE_CHECKS: list[Check[RatedWrite]] = [
    (lambda row: row.overlapped, _OVERLAPPED),
    (
        lambda row: row.filesystem == "tmpfs",
        "they went to a tmpfs, which is memory. Name a folder on a disk with `--directory FOLDER`.",
    ),
    (lambda row: row.foreign_cores > FOREIGN_CORES, _FOREIGN),
    (
        lambda row: row.write_s < SHORT_WRITE_S,
        f"they took under {SHORT_WRITE_S:g} s, so start-up weighs much. Raise the dataset's "
        "`samples`, and the experiment's `raw_samples` if it has that key.",
    ),
    (
        lambda row: row.repetitions == 1,
        "there is one repetition, so a difference may be noise. To tell, {more_repetitions}.",
    ),
    (lambda row: row.repetitions_elsewhere, _ELSEWHERE),
]


def cautions(tables: Tables) -> list[Caution]:
    return [
        *_found(rated(tables.summary, RatedLoader), "results", _TRIAL_CHECKS),
        *_found(rated(tables.studied_writes, RatedWrite), "writes", _WRITE_CHECKS),
    ]


def foremost(found: Sequence[Caution], advised: Advice | None) -> list[Caution]:
    """The cautions that concern a row on which an answer rests."""
    if not advised:
        return list(found[:FOREMOST])
    answers = [advised.first, *advised.elsewhere, *advised.differing, *advised.agreeing]
    resting = {id(row) for each in answers for row in (each.choice, each.baseline)}
    resting |= {id(step.row) for step in advised.first.steps()}
    return [each for each in found if resting & set(map(id, each.rows))][:FOREMOST]


def _found(rows: Sequence[Row], what: str, checks: Sequence[Check[Row]]) -> Iterator[Caution]:
    for applies, text in checks:
        if touched := list(filter(applies, rows)):
            remedy = text.format_map(_settings_for(touched[0]))
            yield Caution(touched, f"{_subject(touched, rows, what)}: {remedy}")


def _settings_for(row: RatedLoader | RatedWrite) -> dict[str, str]:
    """The options that remedies name, for the first row that they concern."""
    samples = f"datasets={{{row.dataset}: {{samples: {4 * row.samples}}}}}"
    repetitions = f"experiments={{{row.experiment}: {{repetitions: 3}}}}"
    return {
        "more_samples": again_with(f"'{samples}'"),
        "more_repetitions": again_with(f"'{repetitions}'"),
    }


def _subject(touched: Sequence[Row], rows: Sequence[Row], what: str) -> str:
    if len(touched) == len(rows):
        return f"All {what}"
    for key in ("storage", "experiment", "dataset", "loader"):
        values = dict.fromkeys(getattr(row, key, "") for row in touched)
        if len(touched) == sum(getattr(row, key, "") in values for row in rows):
            return f"The {what} of the {key} {wording.some_of(list(values), ROWS_NAMED)}"
    names, everyone = (Counter(map(wording.row_name, each)) for each in (touched, rows))
    if len(names) <= ROWS_NAMED and all(names[name] == everyone[name] for name in names):
        return "; ".join(names)
    return f"{len(touched):,} of {len(rows):,} {what}"
