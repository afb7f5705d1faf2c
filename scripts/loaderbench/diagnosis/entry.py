"""What scripts/site/sitecustomize.py calls in a job's process, once that has imported torch."""

import os

from loaderbench.diagnosis.events import APPLIES_FASTER, JOURNALS
from loaderbench.diagnosis.examination import TASK
from loaderbench.diagnosis.recording.hooks import attach
from loaderbench.diagnosis.recording.recorder import Recorder


def enter() -> None:
    if TASK in os.environ:
        from loaderbench.diagnosis.experiments.script import Interceptor  # which `watch` is spared

        attach(Interceptor())
    elif JOURNALS in os.environ:
        cache_gb = os.environ.get(APPLIES_FASTER)
        attach(Recorder(float(cache_gb) if cache_gb else None))
