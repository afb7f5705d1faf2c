"""Workers that share the position in a file which was opened before their fork.

It is only a reminder if no sample was seen to change.
"""

from collections.abc import Iterator

from loaderbench.diagnosis.evidence.likeness import changed_share
from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

SHARED = Fault(
    "The workers share the position in the open file {file}{harm}.",
    "Open the file in each worker, at its first sample, or read with os.pread.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    if file := loader.first.shared_file:
        epochs = loader.epochs()
        is_mixed_up = bool(changed_share(epochs)) and not epochs[0].first_worker.used
        harm = ", so samples come with other samples' bytes" if is_mixed_up else ""
        yield SHARED.found(is_mixed_up, file=file, harm=harm)
