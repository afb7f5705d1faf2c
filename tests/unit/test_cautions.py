import pytest

from loaderbench.analysis.advice import advice
from loaderbench.analysis.cautions import cautions, foremost
from loaderbench.model.consumers import ConsumerSpec
from rows import loader_row, tables_with

GPU = ConsumerSpec(name="gpu", kind="emulated", step_s=1)
QUIET = {
    "cold_start": True,
    "cores": 2,
    "epoch_s": 10,
    "delivered_bytes_per_s": 100,
    "cpu_cores": 1,
}


def cautions_of(**changes):
    found = cautions(tables_with(summary=[loader_row(99, 100, 101, **QUIET | changes)]))
    return [each.text for each in found]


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
        ({"projected_from": "uncached"}, False),
        ({"epochs": 1}, False),
        ({"max_batches": 10}, False),
    ],
)
def test_a_later_epoch_that_lost_its_page_cache_is_a_caution(changes, warned):
    found = cautions_of(**{"disk_read_bytes_per_epoch": 500} | changes)
    assert any("back to the disk" in text for text in found) == warned


def test_the_first_screen_has_three_that_name_their_rows_and_touch_the_answer():
    troubled = {"foreign_cores": 1, "remarks": "no decoder", "emulated": True, "synthetic": True}
    rows = [
        loader_row(900, loader="fast", **QUIET | troubled),
        loader_row(90, loader="slow", batch_count_gap=1, synthetic=True, **QUIET),
        loader_row(90, loader="slow", recipe="tuned", synthetic=True, **QUIET),
    ]
    found = cautions(
        run := tables_with(
            summary=rows, consumers={}, accelerator=GPU, accelerator_price_per_hour=1
        )
    )
    assert (len(found), found[0].text[:37]) == (5, "stock slow from the local disk: ranks")
    assert [each.text.partition(":")[0] for each in foremost(found, advice(run))] == [
        "All results",
        *["The results of the loader fast"] * 2,
    ]
