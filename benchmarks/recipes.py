"""Every loader, stock and tuned, on real images and all cores; then streaming over a link.

Targets: the best tuned recipe at 0.90 of decoding alone, twice stock PyTorch and ahead of stock
FFCV; tuned 1.5 times stock where that decodes with Pillow, and never slower; and over the link a
first epoch at 0.85 of the lower of the recipe's local rate and the link's limit.
"""

import os
from pathlib import Path

from benchmarks.common import describe_ratios, repeated, run_workflow, summary_of, tables_of
from loaderbench.model.columns import RatedLoader
from loaderbench.model.plain import Document
from loaderbench.model.records import read_record
from loaderbench.model.references import DecodeAlone

LINK = {"rtt_ms": 30, "bandwidth_mb_s": 100}


def main(
    folder: Path, images: str, samples: str = "3000", repetitions: str = "3", *streamed: str
) -> None:
    far: Document = {"storages": ["far"], "recipes": ["tuned"], "epochs": 1, "references": False}
    config = repeated(images, int(samples), folder) | {
        "storages": {"far": {"emulate": LINK}},
        "defaults": {
            "datasets": ["real"],
            "workers": len(os.sched_getaffinity(0)),
            "repetitions": repetitions,
        },
        "experiments": {
            "local": {"loaders": "all", "recipes": ["stock", "tuned"]},
            "far": far | {"loaders": streamed or "all"},
        },
    }
    run_workflow(folder, config)
    rows = summary_of(folder)
    local = {(r.loader, r.recipe): r for r in rows if r.experiment == "local"}
    _compare_recipes(folder, local)
    manifest = tables_of(folder).datasets[0]
    link_per_s = LINK["bandwidth_mb_s"] * 1e6 * manifest.samples / manifest.bytes
    for row in (each for each in rows if each.experiment == "far"):
        limits = [min(rate, link_per_s) for rate in local[row.loader, "tuned"].rates]
        print(
            f"{row.loader} over the link: {row.samples_per_s:.0f}/s, "
            f"{_ratios(row.rates, limits)} of its limit; "
            f"first batch {row.first_batch_s:.2f} s, "
            f"{row.cpu_cores:.2f} + {row.store_cpu_cores:.2f} cores"
        )


def _compare_recipes(folder: Path, local: dict[tuple[str, str], RatedLoader]) -> None:
    records = sorted(
        folder.glob("results/references/real/decode/*.json"), key=lambda p: int(p.stem)
    )
    decoding = [read_record(DecodeAlone, path).samples_per_s or 0 for path in records]
    print("decoding alone:", *map(round, decoding))
    for (loader, recipe), row in local.items():
        print(
            f"{loader}, {recipe}: {row.samples_per_s:.0f}/s, "
            f"{_ratios(row.rates, decoding)} of decoding; "
            f"{row.cpu_cores:.2f} cores, pixel error {row.pixel_error:.2f}"
        )
        if recipe == "tuned":
            print(f"  over its stock: {_ratios(row.rates, local[loader, 'stock'].rates)}")
    best = max(
        (row for row in local.values() if row.recipe == "tuned"),
        key=lambda row: row.samples_per_s,
    )
    for rival in ("pytorch", "ffcv", "dali"):
        ratios = _ratios(best.rates, local[rival, "stock"].rates)
        print(f"{best.loader}, tuned, over stock {rival}: {ratios}")


def _ratios(above: list[float], below: list[float]) -> str:
    return describe_ratios([a / b for a, b in zip(above, below, strict=True)])
