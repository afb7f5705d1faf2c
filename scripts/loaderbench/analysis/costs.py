"""Hours and money at the full size: of an epoch, and of the conversion that comes before it."""

import math
from typing import NamedTuple

from loaderbench.analysis.bottlenecks import has_accelerator, wanted_per_s
from loaderbench.analysis.remote import PRICED_BYTES
from loaderbench.analysis.summary import rated
from loaderbench.analysis.verdict.projection import UNCACHED
from loaderbench.model.columns import RatedLoader, RatedWrite
from loaderbench.model.tables import Tables


class EpochCost(NamedTuple):
    seconds: float
    idle_gpu_hours: float
    idle: float
    requests: float | None  # None where they could not be counted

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
    """The cost of a full epoch. Without a consumer, the config's accelerator stands in."""
    wanted = wanted_per_s(row, tables.accelerator) if has_accelerator(row) else math.inf
    seconds = row.full_samples / min(wanted, row.projected_samples_per_s)
    idle_hours = row.ranks * (seconds - row.full_samples / wanted) / 3600
    is_cold = UNCACHED in row.projected_from and row.access == "direct"
    requests = row.first_epoch_cost if is_cold else row.cost_per_epoch
    return EpochCost(
        seconds,
        idle_hours,
        idle_hours * hourly_price(row, tables),
        requests and requests * row.full_samples / row.samples,
    )


def conversion_cost(row: RatedLoader, tables: Tables) -> ConversionCost | None:
    """The write, scaled up and priced as if a GPU waited for it."""
    wanted = row.stored, tables.loaders[row.loader].format, "encoded"
    for write in rated(tables.ingestion, RatedWrite):
        if (write.stored, write.format, write.mode) == wanted:
            scale = row.full_samples / write.samples
            seconds = write.fixed_s + (write.write_s - write.fixed_s) * scale
            size = write.bytes * scale
            a_month = size / PRICED_BYTES * tables.storages[row.storage].prices.per_gb_month
            return ConversionCost(
                seconds, seconds / 3600 * hourly_price(row, tables), size, a_month
            )
    return None
