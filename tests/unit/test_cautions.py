import pytest

from loaderbench.analysis.cautions import cautions
from rows import loader_row, tables_with

QUIET = {
    "cold_start": True,
    "cores": 2,
    "epoch_s": 10,
    "delivered_bytes_per_s": 100,
    "cpu_cores": 1,
}


def cautions_of(**changes):
    return cautions(tables_with(summary=[loader_row(99, 100, 101, **QUIET | changes)]))


@pytest.mark.parametrize(
    ("loader", "store", "warned"), [(1.5, 0.4, True), (0.3, 0.4, False), (1.9, 0.02, False)]
)
def test_a_store_that_competes_for_the_cores_is_a_caution(loader, store, warned):
    found = cautions_of(cpu_cores=loader, store_cpu_cores=store)
    assert ["MinIO" in text for text in found] == [True] * warned


@pytest.mark.parametrize(
    ("changes", "warned"),
    [
        ({}, True),
        ({"disk_read_bytes_per_epoch": 100}, False),
        ({"fits_in_memory": False}, False),
        ({"epochs": 1}, False),
        ({"max_batches": 10}, False),
    ],
)
def test_a_later_epoch_that_lost_its_page_cache_is_a_caution(changes, warned):
    found = cautions_of(**{"fits_in_memory": True, "disk_read_bytes_per_epoch": 500} | changes)
    assert any("back to the disk" in text for text in found) == warned
