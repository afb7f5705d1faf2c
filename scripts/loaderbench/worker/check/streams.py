"""Whether the workers of a DataLoader share out a stream, or each goes through all of it.

Each is compared with a worker that is alone. Comparing them with each other would not do, since
real duplicates in the data can make two true shares alike.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from loaderbench.model import faults
from loaderbench.model.faults import Finding
from loaderbench.worker.check.spying import Spied, spied_epochs
from loaderbench.worker.check.subject import length_of
from loaderbench.workloads.streams import Stream, a_field_starts_alike, by_field, start_alike

FEWEST_FILES = 4


def stream_findings(loader: Any, whole_s: float) -> list[Finding]:
    """The findings about a stream's workers. A run may go on for `whole_s` to see its end."""
    (alone,) = spied_epochs(loader, 1, 1, whole_s, same_seeds=True)
    (pair,) = spied_epochs(loader, 2, 1, 2 * whole_s * alone.is_whole, same_seeds=True)
    streams = [alone.prints(0), pair.prints(0), pair.prints(1)]
    are_alike = start_alike(streams)
    if pair.is_whole:
        as_long = alone.is_whole and len(set(map(len, streams))) == 1
        repeats = as_long and (are_alike or _have_a_field_in_common(streams[1:]))
    elif are_alike:  # unless each draws at random, and only our equal seeds made them alike
        repeats = length_of(loader.dataset) is not None or _alike_by_themselves(
            spied_epochs(loader, 2, 1)[0]
        )
        if not repeats:
            return [faults.WORKERS_DIFFER_BY_CHANCE.suspected()]
    else:
        repeats = False
    if repeats and loader.num_workers > 1:
        return [faults.WORKERS_REPEAT.found(workers=loader.num_workers)]
    if repeats:
        return [faults.WORKERS_WOULD_REPEAT.suspected()]
    return []


def _alike_by_themselves(pair: Spied) -> bool:
    same_files = start_alike([pair.opened(0), pair.opened(1)], FEWEST_FILES)
    return same_files or a_field_starts_alike([pair.prints(0), pair.prints(1)])


def _have_a_field_in_common(streams: Sequence[Stream]) -> bool:
    """Whether some field has the same values in both streams, in any order."""
    return any(len(set(a)) > 1 and Counter(a) == Counter(b) for a, b in by_field(streams))
