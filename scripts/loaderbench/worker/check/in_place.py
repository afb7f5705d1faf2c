"""Whether reading a sample changes the data that a dataset stores."""

from typing import Any

from loaderbench.model import faults
from loaderbench.model.faults import Finding
from loaderbench.worker.check.forks import in_a_fork
from loaderbench.worker.check.subject import is_stream, length_of
from loaderbench.worker.inspection.stored import Stored

SAMPLES = 4


def in_place_findings(loader: Any) -> list[Finding]:
    """Must come before any epoch, since many could drive the stored values to a fixed point."""
    if is_stream(loader):
        return []
    stored, keys = Stored(loader.dataset), range(min(SAMPLES, length_of(loader.dataset) or 0))

    def changed_twice() -> list[str]:
        readings = [stored.rows(keys)]
        for _time in range(2):
            for key in keys:
                loader.dataset[key]
            readings.append(stored.rows(keys))
        return [key[0] for key in readings[0] if len({each.get(key) for each in readings}) == 3]

    names = in_a_fork(changed_twice) if stored.rows(keys) else None
    # Workers that end with their epoch take the change with them.
    is_lasting = loader.persistent_workers or not loader.num_workers
    return [faults.CHANGED_IN_PLACE.found(is_lasting, name=names[0])] if names else []
