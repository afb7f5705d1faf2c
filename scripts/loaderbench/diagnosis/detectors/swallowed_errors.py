"""Samples that failed, and that an `except` dropped or replaced."""

from collections import Counter
from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.events import BLANK, DROPPED, RECOVERED, REPLACED
from loaderbench.diagnosis.evidence.loaders import Job, Loader, short_path
from loaderbench.diagnosis.findings import Fault, Finding
from loaderbench.system.secrets import without_secrets

SWALLOWED = Fault(
    "{count:,} of the {attempts:,} samples that were traced ({share:.0%}) failed, and {outcome} "
    "at {line}. The first error was {message}",
    "Mend or remove those files beforehand, and let the error rise: take out that `except`, or in "
    "WebDataset pass `handler=wds.reraise_exception`.",
)
_OUTCOMES = {
    REPLACED: "were replaced by other samples",
    BLANK: "were replaced by blanks",
    DROPPED: "were dropped",
    RECOVERED: "their errors were caught",
}


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    seen = Counter[tuple[str, str]]()
    for tally in loader.ranks:
        seen.update({key: count for key, (_first, count) in tally.swallowed.items()})
    for key, count in seen.most_common(3):
        first = next(each.swallowed[key][0] for each in loader.ranks if key in each.swallowed)
        attempts = max(count, loader.contents[f"{counts.ATTEMPTS}:{first.function}"])
        yield SWALLOWED.found(
            first.outcome != RECOVERED,
            count=count,
            attempts=attempts,
            share=count / attempts,
            outcome=_OUTCOMES[first.outcome],
            line=short_path(first.line),
            message=without_secrets(first.message, job.secrets).rstrip(".") + ".",
        )
