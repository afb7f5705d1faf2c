"""Writes and trials through the real runner, as forks of one process that has the library."""

from contextlib import contextmanager
from itertools import count

from loaderbench.harness.ingest import write
from loaderbench.harness.process.importers import keeping_importers
from loaderbench.harness.trial import audit
from loaderbench.harness.trial.judge import judge
from loaderbench.harness.trial.node import run_node
from loaderbench.harness.trial.run import schedule_of
from loaderbench.harness.trial.runner import open_runner
from loaderbench.model.datasets import Manifest
from loaderbench.model.environment import with_decoder
from loaderbench.model.protocol import TimeLimits
from loaderbench.model.records import read_record
from loaderbench.model.store import StoredDataset
from loaderbench.model.trials import TrialRecord
from loaderbench.model.writes import WriteSpec
from loaderbench.workloads.delivery import selected_ids
from loaderbench.workloads.tasks import AuditTask, EpochsTask
from loaderbench_runtime.location import Location
from loaderbench_runtime.spec import LoadSpec
from rows import filled

MARKERS = "+images-markers"
LIMITS = TimeLimits(timeout_s=900, stall_s=300)


@contextmanager
def bench(results, env, folder, decoder=""):
    """`results` has the env's record and the datasets."""
    folder.mkdir(parents=True, exist_ok=True)
    overlay = results / f"envs/{decoder}.json" if decoder else None
    recorded = with_decoder(results / f"envs/{env}.json", overlay)
    with keeping_importers(), open_runner(recorded, LIMITS) as runner:
        yield Bench(runner, results, folder)


class Bench:
    def __init__(self, runner, results, folder):
        self.runner, self._results, self._folder = runner, results, folder
        self._numbers, self._written = count(), {}

    def _new_folder(self):
        (folder := self._folder / str(next(self._numbers))).mkdir()
        return folder

    def _manifest(self, dataset):
        return self._results / "datasets" / dataset / "manifest.json"

    def write(self, name, dataset, mode="encoded", raw_samples=None):
        spec = WriteSpec(
            dataset=dataset, format=name, mode=mode, raw_samples=raw_samples, plugin=None, code=""
        )
        folder = self._written[name, dataset] = self._new_folder()
        return write(self.runner, spec, self._manifest(dataset), folder, folder.with_suffix(".log"))

    def task(self, entry, dataset, classes=None, epochs=2, cut_off=None, consumer=None, **settings):
        if (entry.facts.format, dataset) not in self._written:
            written = self.write(entry.facts.format, dataset)
            assert (written.status, written.reason) == ("ok", "")
        manifest = read_record(Manifest, path := self._manifest(dataset))
        settings = {
            "recipe": "stock",
            "transform": "decode",
            "workers": 0,
            "batch_size": 8,
        } | settings
        load = LoadSpec(
            **settings,
            **{
                key: getattr(manifest, key)
                for key in ("samples", "task", "mixed_sizes", "decoding")
            },
            medium=manifest.spec.medium,
            seed=7,
            classes=classes and [manifest.classes.index(name) for name in classes],
            knobs={k: v[0] for k, v in entry.facts.knobs_of(settings["recipe"]).items()},
        )
        selected = len(selected_ids(StoredDataset(path.parent).index, load))
        return EpochsTask(
            loader=entry.name,
            plugin=entry.plugin,
            location=Location(str(self._written[entry.facts.format, dataset])),
            load=load,
            schedule=schedule_of(load, selected, epochs, cut_off),
            dataset=path.parent,
            shared=self._new_folder(),
            consumer=consumer,
            class_count=len(manifest.classes),
        )

    def audit(self, entry, recipe, transform, markers=MARKERS, **settings):
        settings |= {"batch_size": audit.BATCH_SIZE, "workers": audit.WORKERS}
        task = self.task(entry, markers, recipe=recipe, transform=transform, **settings)
        asked = {key: getattr(task, key) for key in ("loader", "plugin", "location", "load")}
        asked = AuditTask(**asked, reuses_buffers=bool(entry.facts.reuses_buffers))
        return audit.audit(self.runner, asked, task.dataset, task.shared.with_suffix(".log"))

    def run(self, task, **options):
        """Its record, not yet judged, and the runner's outcome."""
        log = task.shared.with_suffix(".log")
        outcome = run_node(self.runner, task, log, **options)
        return filled(TrialRecord, status=outcome.status, reason=outcome.reason, log=log), outcome

    def trial(self, task):
        record, outcome = self.run(task)
        if record.status == "ok":
            judge(record, task, [outcome])
        return record
