"""The tuning stage: searches, confirms finalists with full trials, and writes out the winner."""

import hashlib
import time
from pathlib import Path
from statistics import geometric_mean

import yaml

from loaderbench.analysis.trial_rows import trial_row
from loaderbench.analysis.wording import settings_label
from loaderbench.errors import UserError
from loaderbench.loaders.contract import Location
from loaderbench.records import Record, Status, read_record, write_record, write_text
from loaderbench.trial.run import load_spec, run_trial
from loaderbench.tune.export import standalone
from loaderbench.tune.search import Search, ranked, settings_key

_CHOSEN = ("loader", "recipe", "batch_size", "workers", "knobs")
REPLACEMENTS = 3  # for finalists that prove wrong or too large


def tune(spec: Record, limits: Record, output: Path) -> None:
    folder = output.parent
    folder.mkdir(parents=True, exist_ok=True)
    for stale in ("winner.yaml", "loader.py"):
        (folder / stale).unlink(missing_ok=True)
    search = Search(spec, limits, folder)
    search.run()
    started = time.monotonic()
    finalists = _confirm(spec, limits, ranked(search.probes), folder / search.name)
    sound = [each for each in finalists if each.is_sound(spec["memory_gb"])]
    winner = max(sound, key=_Finalist.rate, default=None)
    record = {
        "probes": search.probes,
        "search_s": search.spent_s,
        "confirmation_s": time.monotonic() - started,
        "memory_gb": spec["memory_gb"],
        "finalists": [
            {**each.settings, "trials": [str(path) for path in each.records]} for each in finalists
        ],
        "winner": winner and winner.settings,
        "export_fault": winner and _write_winner(winner, spec["config"], folder),
    }
    write_record(output, record)


class _Finalist:
    def __init__(self, probed: Record, entry: Record, folder: Path) -> None:
        self.settings = {key: probed[key] for key in _CHOSEN}
        self.spec: Record = entry["trial"] | self.settings
        self.inputs = {name: Path(path) for name, path in entry["inputs"].items()}
        self._folder = folder / hashlib.sha256(settings_key(probed).encode()).hexdigest()[:8]
        self.records: list[Path] = []
        self._rows: list[Record] = []

    def repeat(self, repetition: Record, limits: Record) -> None:
        path = self._folder / f"{repetition['repetition']}.json"
        if not path.exists():  # else it is from before an interruption
            print(f"Trial {repetition['repetition']} of {settings_label(self.settings)}")
            run_trial(
                self.spec | repetition,
                limits,
                **self.inputs,
                log=path.with_suffix(".log"),
                output=path,
            )
        self.records.append(path)
        self._rows.append(trial_row(read_record(path)))

    def is_sound(self, memory_gb: float) -> bool:
        return all(
            row["status"] == Status.OK and row["peak_rss_bytes"] <= memory_gb * 1e9
            for row in self._rows
        )

    def rate(self) -> float:
        return geometric_mean(row["samples_per_s"] for row in self._rows)


def _confirm(
    spec: Record, limits: Record, candidates: list[Record], folder: Path
) -> list[_Finalist]:
    """Repetitions take turns, as in any experiment."""
    entries = {entry["name"]: entry for entry in spec["entries"]}
    first, *later = spec["repetitions"]
    finalists: list[_Finalist] = []
    wrong: list[str] = []
    for probed in candidates:
        sound = sum(each.is_sound(spec["memory_gb"]) for each in finalists)
        if sound == spec["finalists"] or len(finalists) - sound > REPLACEMENTS:
            break
        if probed["entry"] not in wrong:
            finalists.append(_Finalist(probed, entries[probed["entry"]], folder))
            finalists[-1].repeat(first, limits)
            if read_record(finalists[-1].records[0])["status"] == Status.INVALID:
                wrong.append(probed["entry"])  # with any other settings too
    for repetition in later:
        for finalist in (each for each in finalists if each.is_sound(spec["memory_gb"])):
            finalist.repeat(repetition, limits)
    return finalists


def _write_winner(winner: _Finalist, definitions: Record, folder: Path) -> str | None:
    """Why its code could not be written out, if it could not."""
    spec = winner.spec
    experiment = {
        **{f"{key}s": [spec[key]] for key in ("dataset", "loader", "recipe")},
        "storages": [spec["storage"]["name"]],
        "consumer": spec["consumer"]["name"] if spec["consumer"] else "none",
        **{key: [spec[key]] for key in ("batch_size", "workers")},
        **{key: spec[key] for key in ("knobs", "transform", "classes", "epochs") if spec[key]},
    }
    config = {key: value for key, value in definitions.items() if value} | {
        "experiments": {"winner": experiment}
    }
    write_text(folder / "winner.yaml", yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
    manifest, selection, staged = (
        read_record(winner.inputs[name]) for name in ("manifest", "selection", "staged")
    )
    storage = spec["storage"]
    # Our MinIO ends with its job, so the file reads the local copy in its place.
    url = (
        staged["url"]
        if storage["kind"] in ("path", "s3")
        else str((winner.inputs["ingested"].parent / "data").resolve())
    )
    location = Location(url, storage.get("endpoint"), storage.get("region"))
    try:
        write_text(
            folder / "loader.py",
            standalone(
                spec["loader"], spec["plugin"], location, load_spec(spec, manifest, selection)
            ),
        )
    except UserError as error:
        return str(error)
    return None
