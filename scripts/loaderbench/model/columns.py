"""The table of columns: each one's unit, its meaning, and how repetitions combine in it.

A row with a rate is a subclass, so that a figure cannot be read from a row that has none. The CSV
files and the tables in results/README.md follow from these fields. Columns are public: add to them,
and never rename or remove one.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from statistics import geometric_mean, median
from typing import Any, NamedTuple

from loaderbench.model.entries import Entry
from loaderbench.model.records import Status
from loaderbench.model.settings import Combination, Write


class Column(NamedTuple):
    unit: str
    meaning: str
    pool: Callable[[list[Any]], Any] | None  # over repetitions; None if the summary has its own
    only_in: str = ""  # "summary" or "trials"


def column(unit: str, meaning: str, pool: Any = median, only_in: str = "", **default: Any) -> Any:
    return field(metadata={"column": Column(unit, meaning, pool, only_in)}, **default)


def optional(unit: str, meaning: str, pool: Any = median, only_in: str = "") -> Any:
    return column(unit, meaning, pool, only_in, default=None)


def first(values: list[Any]) -> Any:
    return values[0]


def longest(values: list[str]) -> str:
    return max(values, key=len)


def joined(values: list[str]) -> str:
    return "; ".join(dict.fromkeys(filter(None, values)))


# fmt: off
@dataclass(kw_only=True)
class Result:
    experiment: str = column("", "The experiment's name", None)
    status: Status = column("", "One of the five above", None)
    reason: str = column("", "Why the status is not `ok`", None, default="")
    samples: int | None = optional("samples", "In an epoch, or in a write", first)
    repetitions: int = column("", "How many count", None, "summary")
    synthetic: bool = column("", "The dataset is generated", None)
    hardware: str | None = optional("", "An id of the CPU model, core count, memory and GPUs", first)
    isolation: str | None = optional("", "`sealed` in an env of ours, or `inherited` in your own Python", first)
    log: str | None = optional("", "The path of the log; in a summary, of a repetition that went wrong", None)
    started: str | None = optional("", "When it began, in UTC", None, "trials")
    repetitions_elsewhere: int = 0


@dataclass(kw_only=True)
class Rated(Result):
    samples: int = column("samples", "In an epoch, or in a write", first)
    samples_per_s: float = column("samples/s", "Samples over elapsed time, in later epochs or in the write", geometric_mean)
    samples_per_s_low: float | None = optional("samples/s", "The low end of its 95% interval", None, "summary")
    samples_per_s_high: float | None = optional("samples/s", "The high end", None, "summary")
    rank: int | None = optional("", "Its place among the rows that did the same work on the same hardware; a loader's is by its projected rate. Rows share one unless their first is ahead", None, "summary")
    peak_rss_bytes: float = column("bytes", "The largest sum of RSS over its processes")
    foreign_cores: float = column("cores", "Kept busy by other programs, or by a VM's host", max)
    overlapped: bool = optional("", "Another timed job ran meanwhile, on its machine or in its run", max)
    rates: list[float] = field(default_factory=list)  # of its repetitions


@dataclass(kw_only=True)
class WriteRow(Result, Write):
    filesystem: str | None = optional("", "The type of the one that was written to", first)

    @staticmethod
    def subclass_for(stored: Mapping[str, Any]) -> type:
        return RatedWrite if stored["status"] == Status.OK else WriteRow


@dataclass(kw_only=True)
class RatedWrite(Rated, WriteRow):
    bytes_per_s: float = column("bytes/s", "Source bytes over `write_s`", geometric_mean)
    bytes: float = column("bytes", "The size of the output")
    allocated_bytes: float = column("bytes", "Its blocks on the disk")
    files: float = column("", "Its number of files")
    source_bytes: float = column("bytes", "What the writer was given")
    write_s: float = column("s", "Writing and flushing")
    flush_s: float = column("s", "The flush alone")
    idle_rss_bytes: float = column("bytes", "Memory just before the write")
    foreign_cores: float = column("cores", "Kept busy by other programs, or by a VM's host")
    fixed_s: float = 0.0  # of `write_s`, by the write of the small copy


@dataclass
class ProbeCheck:
    probe_samples_per_s: float
    probe_s: float
    total_s: float


@dataclass(kw_only=True)
class LoaderRow(Result, Combination):
    """A row of summary.csv or of trials.csv."""

    full_samples: int = column("samples", "The size of epoch that rates and idle time are projected to", None)
    way: str = column("", "`copy first`, `files on demand` or `streaming`", None)
    emulated: bool = column("", "The link is emulated", None)
    emulated_consumer: bool = column("", "The accelerator is emulated", None)
    faults: float | None = optional("", "Planted by an emulated link, whatever the status", sum)
    retries: float | None = optional("", "Requests made again after such a fault", sum)
    remarks: str = column("", "Where the loader had to depart from its recipe, as by another decoder", joined, default="")
    reencoded_files: int | None = optional("files", "Those of the measured data that its format cannot hold as they are", None)
    repetition: int | None = optional("", "Its number", None, "trials")
    round: str | None = optional("", "Trials that share it ran close together, and are compared with each other", None, "trials")
    record: str | None = optional("", "The path of its raw record", None, "trials")

    @staticmethod
    def subclass_for(stored: Mapping[str, Any]) -> type:
        return RatedLoader if stored["status"] == Status.OK else LoaderRow


@dataclass(kw_only=True)
class RatedLoader(Rated, LoaderRow):
    checked: str = column("", "The checks that it passed, of `ids`, `pixels` (or `frames`, `waveforms` or `tokens`), `fingerprints` and `audit`; and why one could not be made", min, default="ids, pixels")
    projected_samples_per_s: float = column("samples/s", "The rate of an epoch of `full_samples`, its start included. A summary's is corrected for drift between rounds", geometric_mean)
    projected_samples_per_s_low: float | None = optional("samples/s", "The low end of its 95% interval", None, "summary")
    projected_samples_per_s_high: float | None = optional("samples/s", "The high end", None, "summary")
    projected_from: str = column("", "`measured` at that size, the `steady` rate, the `uncached` one, or `no steady state` if the data was too small to show one", longest, default="")
    units_per_s: float | None = optional("`unit`/s", "`samples_per_s` in the field's unit. Padding does not count", geometric_mean)
    padding_share: float | None = optional("share", "For audio and examples, the places in the last epoch's batches that hold padding", median)
    unit: str | None = optional("", "`frames`, `hours of audio` or `tokens`. Empty for images", first)
    steady_samples_per_s: float | None = optional("samples/s", "The rate of the part of an epoch that grows with its size, cached or not as in the projection", geometric_mean)
    epoch_fixed_s: float | None = optional("s", "The part that does not")
    first_epoch_samples_per_s: float = column("samples/s", "The rate of the first epoch, which is cold and includes set-up")
    first_batch_s: float = column("s", "From the start of building the loader to its first batch")
    import_s: float = column("s", "Importing the library")
    setup_s: float = column("s", "Building the loader")
    epoch_s: float = column("s", "A later epoch's length")
    epoch_start_s: float = column("s", "The wait for a later epoch's first batch")
    batch_wait_p50_s: float = column("s", "The median wait for a batch in later epochs")
    batch_wait_p99_s: float = column("s", "Its 99th percentile")
    cpu_cores: float = column("cores", "CPU time of all the loader's processes over elapsed time, in later epochs")
    store_cpu_cores: float | None = optional("cores", "The same for MinIO and any link")
    first_epoch_disk_read_bytes: float = column("bytes", "Read from the disk, not the page cache, by the loader and MinIO in the first epoch")
    disk_read_bytes_per_epoch: float = column("bytes", "The same in a later epoch")
    cold_start: bool | None = optional("", "The files were checked to be out of the page cache at the start. Empty where that cannot be known, as on your own S3", all)
    pixel_error: float | None = optional("levels of 255", "Mean difference from the reference pixels")
    shrunk_bytes_share: float | None = optional("ratio", "For shrunk or re-encoded data, its bytes over the original's", None, "summary")
    shrunk_pixel_error: float | None = optional("levels of 255", "Mean difference between the same crop of such a sample and of the original", None, "summary")
    enlarged_share: float | None = optional("0 to 1", "The crops of shrunk images that the transform has to enlarge, across or down", None, "summary")
    original_enlarged_share: float | None = optional("0 to 1", "The same for the originals", None, "summary")
    delivered_bytes_per_s: float = column("bytes/s", "The rate times the mean size of a stored sample", geometric_mean)
    cache_bytes: float = column("bytes", "Left in the library's HOME and TMPDIR after the last epoch")

    copy_s: float | None = optional("s", "With `access: copy`, the time of the copy. It is in no rate")
    requests_per_epoch: float | None = optional("", "Asked of S3 in a later epoch. Empty on your own storage")
    bytes_per_epoch: float | None = optional("bytes", "Fetched from S3 in a later epoch")
    cost_per_epoch: float | None = optional("money", "The price of those two", None)
    first_epoch_requests: float | None = optional("", "Asked of S3 in the first epoch and any copy")
    first_epoch_bytes: float | None = optional("bytes", "Fetched from S3 in the first epoch and any copy")
    first_epoch_cost: float | None = optional("money", "The price of those two", None)
    read_amplification: float | None = optional("ratio", "`bytes_per_epoch` over the dataset's size", None)

    device: str | None = optional("", "What the consumer ran on", first)
    accelerator_utilisation: float | None = optional("0 to 1", "Time in steps over all the time of later epochs")
    streaming_utilisation: float | None = optional("0 to 1", "The same without each epoch's start and end")
    gpu_utilisation: float | None = optional("0 to 1", "The share of that time in which the GPU ran a kernel, by NVML")
    gpu_memory_bytes: float | None = optional("bytes", "The most that the trial added to one GPU's memory, by NVML, with any model's")
    steps_s: float | None = optional("s", "A later epoch's time in steps")
    data_stall_s: float | None = optional("s", "Its time waiting for data")
    start_stall_s: float | None = optional("s", "The part of that before the first step")
    wrap_up_s: float | None = optional("s", "Its time after the last step")
    consumer_setup_s: float | None = optional("s", "Building the model, which is in no rate")
    first_loss: float | None = optional("", "The first epoch's mean loss. Empty if a loss was not finite")
    last_loss: float | None = optional("", "The same for the last epoch")
    idle_gpu_hours: float | None = optional("hours", "Projected to an epoch of `full_samples`", None)
    idle_gpu_hours_low: float | None = optional("hours", "The same at the high end of the rate's interval, if that has one", None)
    idle_cost: float | None = optional("money", "The price of `idle_gpu_hours`", None)
    idle_cost_low: float | None = optional("money", "The price of `idle_gpu_hours_low`", None)
    padded_samples: int = column("samples", "Repeats that make ranks equally long", max)
    batch_count_gap: int = column("batches", "The most that a rank delivered, less the fewest", max)

    order_dependence: float | None = optional("0 to 1", "How far the order follows the stored one")
    projected_order_dependence: float | None = optional("0 to 1", "The same in an epoch of `full_samples`")
    epoch_change: float | None = optional("0 to 1", "How far it changes between epochs")
    class_mix: float | None = optional("ratio", "Classes in a batch, over those of a uniform draw")
    class_mix_if_sorted: float | None = optional("ratio", "The same had the data been stored class by class")
    weak_shuffle: bool = column("", "It hardly shuffles an epoch of `full_samples`", None, default=False)

    consumer_alone_per_s: float | None = optional("samples/s", "The consumer's rate with no loader")
    storage_alone_per_s: float | None = optional("samples/s", "The storage's rate with no loader", None, "summary")
    decode_alone_per_s: float | None = optional("samples/s", "The rate of decoding from memory on all cores, with the transform if that is your own function", None, "summary")
    plain_loop_per_s: float | None = optional("samples/s", "For text, the rate of a plain loop over a memory map, in one process and in batches of 64", None, "summary")
    share_of_limit: float | None = optional("ratio", "The rate over the lowest of those three", None, "summary")
    bottleneck: str | None = optional("", "`storage`, `latency`, `decoding`, `your transform`, `accelerator` or `loader overhead`", None, "summary")
    cores_to_feed: float | None = optional("cores", "What it would take to keep `accelerator` busy", None, "summary")
    accelerator_fed: float | None = optional("0 to 1", "The share of what `accelerator` could take that this rate supplies", None, "summary")
    accelerator: str | None = optional("", "The consumer, or else the config's `accelerator`", None, "summary")

    probe_samples_per_s: float | None = optional("samples/s", "The rate that the first batches predict", None, "trials")
    probe_s: float | None = optional("s", "The time that they took", None, "trials")
    total_s: float = column("s", "The time of all epochs", None, "trials", default=0.0)
    disturbed: bool = column("", "Other programs took too much of the machine. In a summary, during a trial that counts", max, default=False)
    gave_way: bool = column("", "It was disturbed, and another trial counts in its place", None, "trials", default=False)

    # For the report alone.
    cores: int = 0
    entry: Entry
    over_memory_cap: bool = False
    could_use_detect: bool = False
    export_command: str = ""
    whole_rates: list[float] = field(default_factory=list)  # over all epochs and any copy
    timeline: list[dict[str, float]] | None = None
    probe_check: ProbeCheck | None = None


@dataclass(kw_only=True)
class ResumeRow(Result, Combination):
    """A row of resume.csv: one restart, or a combination that had none."""

    reason: str = column("", "Why the status is not `ok`, or else the finding in words", None, default="")
    lost: int | None = optional("samples", "Those that an uninterrupted run gave, and this one never did", None)
    repeated: int | None = optional("samples", "Those that it gave too often, beyond any padding of the ranks", None)
    same_order: bool | None = optional("", "Each rank had the uninterrupted run's order. Empty if the number of ranks changed", None)
    resume_s: float | None = optional("s", "From the start of building the loader anew to its first batch", None)
    state_bytes: int | None = optional("bytes", "The pickled states of all ranks", None)
    finding: str | None = optional("", "`exact`, `complete` if the ranks changed and nothing was lost or repeated, or else the kind of fault", None)
    stop: str | None = optional("", "`early`, `midway`, `late` or `second epoch`", None)
    stopped_after: int | None = optional("batches", "Of that epoch, in each rank", None)
    change: str | None = optional("", "`workers` or `ranks`, if their number changed across the restart", None)
    workers_after: int | None = optional("", "The workers after the restart", None)
    ranks_after: int | None = optional("", "The ranks after it", None)
    replay_s: float | None = optional("s", "What it takes to reach that place by loading the epoch again from its start", None)
    growth: float | None = optional("ratio", "How much `resume_s` grows from the early stop to the late one, over how much `replay_s` does. Empty if the epoch is too short to tell", None)
    emulated: bool = column("", "The link is emulated", None)
    repetition: int | None = optional("", "Its number", None)
    record: str | None = optional("", "The path of its raw record", None)
# fmt: on


def columns_of(kind: type) -> dict[str, Column]:
    """The columns of a kind of row, including its settings."""
    return {
        each.name: each.metadata.get("column") or Column("", each.metadata["setting"].meaning, None)
        for each in fields(kind)
        if each.metadata
    }
