"""Hours and money at the full size: of an epoch, and of the conversion that comes before it.

Requests are priced as GETs and scaled with the samples, which overstates them where shards grow
instead. A conversion is priced as if a GPU waited for its serial write, with a month's storage.
"""

from typing import NamedTuple

from loaderbench.analysis.bottlenecks import has_accelerator, wanted_per_s
from loaderbench.analysis.remote import PRICED_BYTES
from loaderbench.analysis.summary import rated
from loaderbench.analysis.verdict.projection import UNCACHED
from loaderbench.model.columns import RatedLoader, RatedWrite
from loaderbench.model.settings import NO_CONSUMER, values_of
from loaderbench.model.tables import Tables

PADDED_PAGES = 3  # the header's, the samples' last, and the rounding of the whole file


class EpochCost(NamedTuple):
    seconds: float
    idle_gpu_hours: float
    idle: float
    requests: float | None  # None where they could not be counted
    is_measured: bool  # with the accelerator; otherwise loading is taken to overlap it perfectly

    @property
    def total(self) -> float:
        return self.idle + (self.requests or 0)


class ConversionCost(NamedTuple):
    seconds: float
    work: float
    copy_bytes: float
    copy_a_month: float


def hourly_price(row: RatedLoader, tables: Tables) -> float:
    consumer = tables.consumers.get(row.consumer)
    return consumer.price_per_hour if consumer else tables.accelerator_price_per_hour


def epoch_cost(row: RatedLoader, tables: Tables) -> EpochCost:
    """The cost of a full epoch. Without a consumer, the config's accelerator stands in.

    If the same settings fed that accelerator in another experiment, those figures count.
    """
    row = _in_training(row, tables)
    seconds, idle_hours = _seconds_and_idle_hours(row, row.projected_samples_per_s, tables)
    idle = idle_hours * hourly_price(row, tables)
    return EpochCost(seconds, idle_hours, idle, request_cost(row), row.consumer != NO_CONSUMER)


def request_cost(row: RatedLoader) -> float | None:
    is_cold = UNCACHED in row.projected_from and row.access == "direct"
    cost = row.first_epoch_cost if is_cold else row.cost_per_epoch
    return cost and cost * row.full_samples / row.samples


def _in_training(row: RatedLoader, tables: Tables) -> RatedLoader:
    if row.consumer != NO_CONSUMER:
        return row
    wanted = values_of(row) | {"consumer": tables.accelerator.name}
    for other in rated(tables.summary, RatedLoader):
        is_alike = (other.hardware, other.full_samples) == (row.hardware, row.full_samples)
        if other.consumer == tables.accelerator.name and is_alike and values_of(other) == wanted:
            return other
    return row


def _seconds_and_idle_hours(row: RatedLoader, rate: float, tables: Tables) -> tuple[float, float]:
    if row.steps_s:
        busy_s = row.steps_s * row.full_samples / row.samples
    elif has_accelerator(row):
        busy_s = row.full_samples / wanted_per_s(row, tables.accelerator)
    else:
        busy_s = 0
    seconds = max(busy_s, row.full_samples / rate)
    return seconds, row.ranks * (seconds - busy_s) / 3600


def add_idle_time(tables: Tables) -> None:
    for row in rated([*tables.summary, *tables.trials], RatedLoader):
        if row.consumer != NO_CONSUMER:
            rate, price = row.projected_samples_per_s, hourly_price(row, tables)
            idle, least = (
                _seconds_and_idle_hours(row, each, tables)[1]
                for each in (rate, row.projected_samples_per_s_high or rate)
            )
            row.idle_gpu_hours, row.idle_gpu_hours_low = idle, least
            row.idle_cost, row.idle_cost_low = idle * price, least * price


def conversion_cost(row: RatedLoader, tables: Tables) -> ConversionCost | None:
    """The write, scaled up and priced as if a GPU waited for it."""
    wanted = row.stored, tables.loaders[row.loader].format, "encoded"
    for write in rated(tables.ingestion, RatedWrite):
        if (write.stored, write.format, write.mode) == wanted:
            scale = row.full_samples / write.samples
            seconds = write.fixed_s + (write.write_s - write.fixed_s) * scale
            # Padding to whole pages does not grow with the samples.
            overhead = max(0, write.bytes - write.source_bytes)
            padding = min(overhead, PADDED_PAGES * tables.formats[write.format].page_bytes)
            size = padding + (write.bytes - padding) * scale
            a_month = size / PRICED_BYTES * tables.storages[row.storage].prices.per_gb_month
            return ConversionCost(
                seconds, seconds / 3600 * hourly_price(row, tables), size, a_month
            )
    return None
