"""Loaders on real images and all cores: stock and tuned, and then on shrunk data.

Targets: the best tuned recipe at 1.10 of decoding alone, and on shrunk data at 4.5 of stock PyTorch
on the originals.
"""

from pathlib import Path

from benchmarks.common import CORES, decoding_alone, paired, repeated, run_workflow, summary_of
from loaderbench.analysis.wording import cost_of_shrinking


def main(folder: Path, images: str, samples: str = "3000", rounds: str = "5", *named: str) -> None:
    shared = {"datasets": ["real"], "loaders": named or "all", "workers": CORES}
    config = repeated(images, int(samples), folder) | {
        "defaults": shared | {"repetitions": rounds},
        "experiments": {
            "originals": {"recipes": ["stock", "tuned"]},
            "shrunk": {"recipes": ["tuned"], "short_side": 256, "references": False},
            # Decoding alone is noisy, so the ratio to it gets twice the rounds.
            "limit": {"recipes": ["tuned"], "repetitions": 2 * int(rounds)},
        },
    }
    run_workflow(folder, config)
    rows, decoding = summary_of(folder), decoding_alone(folder)
    stock = {row.loader: row for row in rows if row.recipe == "stock"}
    print("decoding alone:", *map(round, decoding))
    for row in rows:
        if row.experiment == "limit":
            print(f"{row.loader}, tuned, over decoding alone:", paired(row.rates, decoding))
    rows = [each for each in rows if each.experiment != "limit"]
    for row in sorted(rows, key=lambda each: -each.samples_per_s):
        print(
            f"{row.loader}, {row.recipe}, {row.short_side}: {row.samples_per_s:.0f}/s, "
            f"{row.cpu_cores:.2f} cores ({row.foreign_cores:.2f} foreign), "
            f"pixel error {row.pixel_error:.2f}"
        )
        if row.recipe == "tuned":
            print("  over stock pytorch:", paired(row.rates, stock["pytorch"].rates))
        if (row.recipe, row.experiment) == ("tuned", "originals"):
            print("  over its stock:", paired(row.rates, stock[row.loader].rates))
    print(cost_of_shrinking(rows[-1]))
