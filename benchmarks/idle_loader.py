"""The harness's ceiling: a loader that does no work against the default six. Target: 100 times."""

from pathlib import Path

from benchmarks.common import HERE, default_loaders, run_workflow, summary_of


def main(folder: Path) -> None:
    experiment = {
        "datasets": ["random"],
        "loaders": ["idle", *default_loaders()],
        "transform": "decode",  # where real loaders are fastest
    }
    config = {
        "plugins": [str(HERE / "plugin")],
        "datasets": {"random": {"samples": 2048}},
        "experiments": {"ceiling": experiment},
    }
    run_workflow(folder, config)
    print((folder / "results/ranking.txt").read_text())
    summary = summary_of(folder)
    rates = {row.loader: row.samples_per_s for row in summary}
    print(f"idle / fastest real loader: {rates.pop('idle') / max(rates.values()):.0f}")
