"""The CSV files. model/columns.py defines their columns."""

from collections.abc import Sequence
from pathlib import Path

from loaderbench.model.columns import RatedLoader, RatedWrite, Result, ResumeRow, columns_of
from loaderbench.model.settings import as_text
from loaderbench.model.tables import Tables
from loaderbench.system.files import csv_table, write_text

# Released columns keep their places, for programs that count them. A new one comes after these.
_LOADER_ORDER = """
    experiment dataset loader recipe storage transform consumer batch_size workers ranks access
    nodes classes max_batches knobs repetition status reason samples rank samples_per_s
    samples_per_s_low samples_per_s_high first_epoch_samples_per_s first_batch_s import_s
    setup_s epoch_s epoch_start_s batch_wait_p50_s batch_wait_p99_s cpu_cores peak_rss_bytes
    first_epoch_disk_read_bytes disk_read_bytes_per_epoch store_cpu_cores foreign_cores
    pixel_error requests_per_epoch bytes_per_epoch first_epoch_requests first_epoch_bytes
    cache_bytes copy_s accelerator_utilisation streaming_utilisation gpu_utilisation steps_s
    data_stall_s start_stall_s wrap_up_s consumer_setup_s first_loss last_loss
    consumer_alone_per_s padded_samples batch_count_gap order_dependence epoch_change class_mix
    class_mix_if_sorted way delivered_bytes_per_s read_amplification cost_per_epoch
    first_epoch_cost faults retries device full_samples idle_gpu_hours idle_gpu_hours_low
    idle_cost idle_cost_low weak_shuffle probe_samples_per_s probe_s total_s storage_alone_per_s
    decode_alone_per_s share_of_limit bottleneck cores_to_feed accelerator repetitions epochs
    synthetic emulated emulated_consumer cold_start hardware log started record short_side
    decoder isolation remarks round overlapped checked projected_samples_per_s
    projected_samples_per_s_low projected_samples_per_s_high projected_from units_per_s unit
    steady_samples_per_s epoch_fixed_s shrunk_bytes_share shrunk_pixel_error enlarged_share
    original_enlarged_share gpu_memory_bytes projected_order_dependence accelerator_fed
    keep_bytes batching padding_share plain_loop_per_s
"""
_WRITE_ORDER = """
    experiment dataset format mode status reason samples rank samples_per_s samples_per_s_low
    samples_per_s_high bytes_per_s bytes allocated_bytes files source_bytes write_s flush_s
    peak_rss_bytes idle_rss_bytes foreign_cores repetitions synthetic filesystem hardware log
    short_side raw_samples isolation overlapped
"""
_RESUME_ORDER = """
    loader recipe status reason lost repeated same_order resume_s state_bytes finding stop
    stopped_after change workers_after ranks_after replay_s growth experiment dataset short_side
    transform decoder batch_size workers epochs access ranks nodes classes max_batches knobs
    storage consumer samples synthetic hardware isolation log started emulated repetition record
"""
_TABLES = {"ingestion": (RatedWrite, _WRITE_ORDER), "resume": (ResumeRow, _RESUME_ORDER)}


def header(table: str) -> list[str]:
    kind, order = _TABLES.get(table, (RatedLoader, _LOADER_ORDER))
    left_out = "summary" if table in ("trials", "resume") else "trials"
    names = [name for name, column in columns_of(kind).items() if column.only_in != left_out]
    return [name for name in dict.fromkeys(order.split() + names) if name in names]


def write_csv_files(tables: Tables, folder: Path) -> None:
    write_csv(folder / "summary.csv", tables.summary)
    write_csv(folder / "trials.csv", tables.trials)
    write_csv(folder / "ingestion.csv", tables.ingestion)
    write_csv(folder / "resume.csv", tables.resume)


def write_csv(path: Path, rows: Sequence[Result]) -> None:
    write_text(path, csv_text(path.stem, rows))


def csv_text(table: str, rows: Sequence[Result]) -> str:
    names = header(table)
    cells = ([getattr(row, name, None) for name in names] for row in rows)
    return csv_table(
        names, ([as_text(e) if isinstance(e, list | dict) else e for e in row] for row in cells)
    )
