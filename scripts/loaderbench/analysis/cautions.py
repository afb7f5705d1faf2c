"""What to distrust in a run, each with its remedy."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from loaderbench.analysis.summary import rated
from loaderbench.model.columns import Rated, RatedLoader, RatedWrite
from loaderbench.model.tables import Tables
from loaderbench.model.trials import Shuffle

WIDE_INTERVAL = 1.5  # upper end over lower end
FOREIGN_CORES = 0.2
STORE_CORES = 0.1
BUSY_SHARE = 0.8
SHORT_EPOCH_S = 2.0
SHORT_WRITE_S = 1.0
READ_AGAIN = 0.25  # of an epoch's bytes
WEAK_SHUFFLE = 0.5  # halfway, on the measures' log scale, from a uniform shuffle to none


def shuffles_weakly(row: RatedLoader | Shuffle) -> bool:
    dependence, change = row.order_dependence, row.epoch_change
    return (dependence or 0) > WEAK_SHUFFLE or (change is not None and change < WEAK_SHUFFLE)


def _lost_its_cache(row: RatedLoader) -> bool:
    if not row.fits_in_memory or row.epochs == 1 or row.max_batches:
        return False
    epoch_bytes = row.delivered_bytes_per_s * row.epoch_s
    return bool(row.disk_read_bytes_per_epoch > READ_AGAIN * epoch_bytes)


Row = TypeVar("Row", bound=Rated)
Check = tuple[Callable[[Row], object], str]

_NOISE_CHECKS: list[Check[Rated]] = [
    (
        lambda row: row.repetitions == 1,
        "have one repetition, so no interval, and no difference counts as real. Raise "
        "'repetitions'.",
    ),
    (
        lambda row: (row.samples_per_s_high or 0) > WIDE_INTERVAL * (row.samples_per_s_low or 0),
        "have a wide interval. Raise 'repetitions', and keep the machine otherwise idle.",
    ),
    (
        lambda row: row.foreign_cores > FOREIGN_CORES,
        f"ran while other programs used over {FOREIGN_CORES} cores. Use an idle machine.",
    ),
    (
        lambda row: row.repetitions_elsewhere,
        "have repetitions from other hardware, which are left out. Run them all on one kind.",
    ),
]
_TRIAL_CHECKS: list[Check[RatedLoader]] = [
    (
        lambda row: row.fits_in_memory and row.epochs > 1,
        "are for a dataset that fits in memory, so caches can serve later epochs. If yours does "
        "not, go by the first epoch, or raise 'samples'.",
    ),
    (
        _lost_its_cache,
        "went back to the disk in later epochs, though the dataset fits in memory, so they were "
        "less warm than others may be. Check the order against the first epoch.",
    ),
    (
        lambda row: "no audit" in row.checked,
        "could not be audited, so their crops, flips and resolution are unproved. Their column "
        "`checked` says why.",
    ),
    (
        lambda row: row.remarks,
        "had to depart from their recipe, and may be slower for it. Their `remarks` say how.",
    ),
    (
        lambda row: row.synthetic,
        "are for synthetic images. Measure your own with --config data=PATH.",
    ),
    (
        lambda row: row.emulated,
        "came over an emulated link. Confirm them with your bucket under 'storages'.",
    ),
    (
        lambda row: row.emulated_consumer,
        "fed an emulated accelerator, which is kinder than a real one. Confirm them with a model "
        "on your GPU.",
    ),
    (
        lambda row: row.weak_shuffle,
        "hardly shuffle, which spares them reads that the others make. See 'Shuffle quality' "
        "before you choose one of them.",
    ),
    (
        lambda row: row.batch_count_gap,
        "gave their ranks unequal numbers of batches, which hangs a plain DistributedDataParallel "
        "loop. Use its join(), or cut every rank to one length.",
    ),
    (
        lambda row: row.max_batches,
        "were cut off by 'max_batches', so start-up weighs more, later epochs may be cold, and "
        "missing samples cannot be seen. Confirm your choice with whole epochs.",
    ),
    (
        lambda row: row.device == "cpu",
        "trained on the CPU, so slowly that it hides most loaders. Use a GPU or an emulated one.",
    ),
    (
        lambda row: row.epoch_s < SHORT_EPOCH_S,
        f"have epochs under {SHORT_EPOCH_S:g} s, in which starting the workers weighs more than "
        "in real training. Raise 'samples'.",
    ),
    (
        lambda row: row.epochs == 1,
        "ran one epoch, so their rate includes set-up and a cold cache. Raise 'epochs'.",
    ),
    (
        lambda row: (
            (store := row.store_cpu_cores or 0) > STORE_CORES
            and store + row.cpu_cores > BUSY_SHARE * row.cores
        ),
        "competed with MinIO for the cores, which a remote store would not do. Use fewer workers "
        "than cores, or a store on another machine.",
    ),
    (
        lambda row: row.cold_start is None,
        "read from a server whose caches cannot be emptied, so their first epoch may be warm. "
        "Use a dataset larger than those caches.",
    ),
    (
        lambda row: row.cold_start is False,
        "could not be shown to start with a cold page cache. Read their first epoch as warm, or "
        "work on a disk that is not a tmpfs.",
    ),
]
_WRITE_CHECKS: list[Check[RatedWrite]] = [
    (
        lambda row: row.write_s < SHORT_WRITE_S,
        f"took under {SHORT_WRITE_S:g} s, so start-up weighs much. Use more samples.",
    ),
    (
        lambda row: row.filesystem == "tmpfs",
        "went to a tmpfs, which is memory and no disk. Use --directory.",
    ),
]


def cautions(tables: Tables) -> list[str]:
    loaders, writes = rated(tables.summary, RatedLoader), rated(tables.studied_writes, RatedWrite)
    return [
        *_counted(loaders, "loader results", [*_NOISE_CHECKS, *_TRIAL_CHECKS]),
        *_counted(writes, "ingestion results", [*_NOISE_CHECKS, *_WRITE_CHECKS]),
    ]


def _counted(rows: Sequence[Row], what: str, checks: Sequence[Check[Row]]) -> list[str]:
    counts = [(sum(bool(applies(row)) for row in rows), text) for applies, text in checks]
    return [f"{count} of {len(rows)} {what} {text}" for count, text in counts if count]
