"""The emulated link against its settings, as the report measures it. Target: within 10%."""

from itertools import product
from pathlib import Path

from benchmarks.common import run_workflow
from loaderbench.model.records import read_record
from loaderbench.model.storages import StorageSpeed

ROUND_TRIPS_MS = (10, 50, 150)
BANDWIDTHS_MB_S = (10, 50, 200)


def main(folder: Path) -> None:
    links = {
        f"link-{rtt}-{bandwidth}": {"rtt_ms": rtt, "bandwidth_mb_s": bandwidth}
        for rtt, bandwidth in product(ROUND_TRIPS_MS, BANDWIDTHS_MB_S)
    }
    config = {
        "storages": {name: {"emulate": link} for name, link in links.items()},
        "experiments": {"links": {"datasets": ["random"], "storages": list(links)}},
    }
    records = {name: f"results/probes/{name}.json" for name in links}
    run_workflow(folder, config, *records.values())
    for name, link in links.items():
        speed = read_record(StorageSpeed, folder / records[name])
        rtt_ms, mb_s = (speed.link_rtt_s or 0) * 1000, speed.peak_bytes_per_s / 1e6
        print(
            f"set {link['rtt_ms']} ms, {link['bandwidth_mb_s']} MB/s: "
            f"measured {rtt_ms:.1f} ms ({rtt_ms / link['rtt_ms'] - 1:+.1%}), "
            f"{mb_s:.1f} MB/s ({mb_s / link['bandwidth_mb_s'] - 1:+.1%})"
        )
