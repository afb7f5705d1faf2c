"""A video decoder that was opened before the workers were forked."""

import re
from collections.abc import Iterator

from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding
from loaderbench.system.secrets import without_secrets

FORKED = Fault(
    "A worker failed after {samples:,} samples ({message}), and the main process holds an open "
    "{decoder}, which a fork cannot share. A look at `dataset[0]` may have opened it.",
    "Open decoders only in the workers, as by emptying their cache in worker_init_fn, or pass "
    "`multiprocessing_context='spawn'`.",
)
_OF_DECODING = re.compile("(?i)worker|decod|packet|frame|invalid data|ffmpeg|seek|timed out|av[_.]")


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    for tally in loader.ranks:
        if (crash := tally.crash) and crash.decoder and tally.start.workers:
            message = without_secrets(crash.message, job.secrets)
            facts = {"samples": tally.samples, "message": message, "decoder": crash.decoder}
            yield FORKED.found(bool(_OF_DECODING.search(crash.message)), **facts)
            return
