"""Whether a DataLoader's workers and epochs each get random numbers of their own.

The generators that can be found are compared by their states. For any others, a dataset with
random access is asked for the same samples several times, and the results are compared.
"""

from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

from loaderbench.model import faults
from loaderbench.model.faults import Finding
from loaderbench.worker.check.spying import Report, Spied, spied_epochs
from loaderbench.worker.check.subject import index_sampler, is_stream
from loaderbench.worker.inspection.epoch_hooks import epoch_setters

SAMPLES, FEWEST_CHANGED = 16, 3
UNKNOWN = "a generator"


def randomness_findings(loader: Any, shuffles: bool) -> tuple[list[Finding], bool]:
    """The findings about random numbers, and whether more workers would be safe."""
    own = min(2, loader.num_workers)
    epochs = _spied(loader, own, 2)
    pair = epochs[0] if own == 2 else _spied(loader, 2, 1)[0]
    first, findings = epochs[0].by_worker[0], []
    # A dataset with set_epoch may leave it to the training loop to change its seed.
    is_up_to_the_loop = bool(epoch_setters(loader))
    if shared := _repeated(pair.by_worker[0], pair.by_worker[1], is_stream(loader)):
        who = "Every worker draws" if own == 2 else "With more workers, each would draw"
        findings.append(faults.SAME_NUMBERS_IN_WORKERS.found(own == 2, who=who, generators=shared))
    if replayed := _repeated(first, epochs[1].by_worker[0], is_stream(loader)):
        unless = ", unless your loop calls set_epoch" if is_up_to_the_loop else ""
        findings.append(
            faults.SAME_NUMBERS_IN_EPOCHS.found(not unless, generators=replayed, unless=unless)
        )
    if not is_stream(loader) and (reseeded := _reseeded(first)):
        is_fault = shuffles and not is_up_to_the_loop
        findings.append(faults.RESEEDED.found(is_fault, generators=reseeded))
    cores = [report.cores for reports in pair.by_worker for report in reports[-1:]]
    if own == len(cores) == 2 and len(cores[0] | cores[1]) == 1:
        findings.append(faults.ONE_CORE.suspected(workers=loader.num_workers))
    return findings, not shared


def _spied(loader: Any, workers: int, epochs: int) -> list[Spied]:
    if is_stream(loader):
        return spied_epochs(loader, workers, epochs)
    if loader.batch_sampler is None:
        key, (one, *others) = "sampler", islice(loader.sampler, 2)
        other = others[0] if others else one
    else:
        indices = list(islice(chain.from_iterable(index_sampler(loader)), 2 * SAMPLES))
        key, one, other = "batch_sampler", indices[:SAMPLES], indices[-SAMPLES:]
    # Batches go to the workers in turn, so each gets the same samples twice, and then others.
    asked = [each for each in (one, one, other) for _worker in range(max(1, workers))]
    return spied_epochs(loader, workers, epochs, 1e9, False, **{key: asked})


def _repeated(one: Sequence[Report], other: Sequence[Report], is_a_stream: bool) -> str:
    """The names of the generators that advance in both, and through the same states."""
    if min(len(one), len(other)) < 2:
        return ""
    names = [
        f"`{name}`"
        for name, state in one[0].states.items()
        if name in one[1].used
        and state != one[1].states[name]
        and all(one[n].states[name] == other[n].states.get(name) for n in (0, 1))
    ]
    if not names and not is_a_stream:
        changed = sum(a != b for a, b in zip(one[0].prints, one[1].prints, strict=False))
        are_equal = [each.prints for each in one] == [each.prints for each in other]
        if are_equal and changed >= FEWEST_CHANGED:
            return UNKNOWN
    return " and ".join(names)


def _reseeded(reports: Sequence[Report]) -> str:
    """The generators that ended in one state both times that the same samples were read."""
    first, again = reports[:2]
    used = sorted(first.used & again.used)
    return " and ".join(f"`{name}`" for name in used if first.states[name] == again.states[name])
