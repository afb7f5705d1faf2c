"""A first epoch over 30 ms and 100 MB/s, over the lower of the local rate and the link's limit.

Targets: 0.85 for the best tuned recipe and 0.7 for the others, in an epoch of 30 s or more.
After the rounds come any loaders, and any knobs, such as `litdata readers=2`.
"""

from pathlib import Path

from benchmarks.common import CORES, paired, repeated, run_workflow, summary_of, tables_of

LINK = {"rtt_ms": 30, "bandwidth_mb_s": 100}
LOADERS = ("webdataset", "squirrel", "litdata", "mosaic")
LOCAL_BATCHES = 100  # enough for the local rate


def main(folder: Path, images: str, samples: str = "28000", rounds: str = "3", *named: str) -> None:
    loaders = [each for each in named if "=" not in each] or LOADERS
    knobs = {name: int(value) for name, value in (each.split("=") for each in named if "=" in each)}
    shared = {"datasets": ["real"], "loaders": loaders, "recipes": ["tuned"], "knobs": knobs}
    config = repeated(images, int(samples), folder) | {
        "storages": {"far": {"emulate": LINK}},
        "defaults": shared | {"workers": CORES, "repetitions": rounds, "references": False},
        "experiments": {
            "local": {"max_batches": LOCAL_BATCHES},
            "far": {"storages": ["far"], "epochs": 1},
        },
    }
    run_workflow(folder, config)
    rows, (manifest,) = summary_of(folder), tables_of(folder).datasets
    local = {row.loader: row for row in rows if row.experiment == "local"}
    link_per_s = LINK["bandwidth_mb_s"] * 1e6 * manifest.samples / manifest.bytes
    print(f"the link carries {link_per_s:.0f} samples/s")
    for row in rows:
        if row.experiment != "far":
            continue
        limits = [min(rate, link_per_s) for rate in local[row.loader].rates]
        print(
            f"{row.loader} {row.knobs}: {row.samples_per_s:.0f}/s for {row.epoch_s:.0f} s, locally "
            f"{local[row.loader].samples_per_s:.0f}/s; {paired(row.rates, limits)} of its limit; "
            f"first batch {row.first_batch_s:.1f} s; {row.cpu_cores:.2f} cores, and "
            f"{row.store_cpu_cores:.2f} for MinIO and the link"
        )
