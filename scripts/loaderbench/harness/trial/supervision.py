"""Follows one worker: hears its events, reads counters at its marks, and applies the limits."""

import json
import os
import select
import time
from collections.abc import Callable

from loaderbench.harness.process.counters import read_counters
from loaderbench.model.plain import from_plain
from loaderbench.model.protocol import Counters, Event, Outcome, TimeLimits
from loaderbench.model.records import Ending, Status
from loaderbench.system.linux import describe_exit
from loaderbench.system.process_tree import ProcessTree
from loaderbench.system.shared_memory import Ledger

SAMPLE_INTERVAL_S = 0.2

# Is asked often, with what is known so far. An ending from it stops the worker.
Observer = Callable[[Outcome], Ending | None]


class Supervision:
    def __init__(
        self,
        tree: ProcessTree,
        poll: Callable[[], int | None],
        counters: Callable[[], Counters],
        replies: int,
        ledger: Ledger,
    ) -> None:
        self.tree, self._poll, self._counters, self._replies = tree, poll, counters, replies
        self._ledger, self._outcome, self._peak = ledger, Outcome(), 0
        self.has_forked = self.our_fault = self.ended_itself = False

    def until_it_ends(self, events: int, limits: TimeLimits, observer: Observer) -> Outcome:
        started = last_heard = time.monotonic()
        pending, sampled, ending = b"", 0.0, None
        while not ending:
            # Polled first: whatever the worker said before it exited is then in the pipe.
            exit_code = self._poll()
            if select.select([events], [], [], SAMPLE_INTERVAL_S)[0]:
                *lines, pending = (pending + os.read(events, 65536)).split(b"\n")
                heard = (from_plain(Event, json.loads(line)) for line in lines)
                ending = next(filter(None, map(self._handle, heard)), None)
                last_heard = time.monotonic()  # the worker may have waited for us at a mark
            elif exit_code is not None:
                ending = Ending(Status.FAILED, describe_exit(exit_code))
            now = time.monotonic()
            if now - sampled >= SAMPLE_INTERVAL_S:
                members, sampled = self.tree.members(), now
                self._ledger.note(members)
                self._outcome.rss_bytes = self.tree.usage(members).rss_bytes
                self._peak = max(self._peak, self._outcome.rss_bytes)
            if not ending or ending == Ending():  # a worker's last events may come with its end
                ending = observer(self._outcome) or ending
            ending = ending or _overdue(now - last_heard, now - started, limits)
        self._outcome.end_as(ending)
        return self._outcome

    def _handle(self, event: Event) -> Ending | None:
        outcome = self._outcome
        if event.mark:
            self._ledger.note(self.tree.members())
            counters = self._counters() | read_counters(self.tree)
            if outcome.marks:
                outcome.peaks.append(max(self._peak, int(counters["rss_bytes"])))
            outcome.marks.append(counters)
            self._peak = 0
            os.write(self._replies, b".")
        outcome.batches += filter(None, [event.batch])
        outcome.imported.update(filter(None, [event.imported]))
        self.has_forked |= event.forked
        self.our_fault, self.ended_itself = event.our_fault, bool(event.ending)
        if event.exit_code is not None:
            return Ending(Status.FAILED, describe_exit(event.exit_code))
        return Ending(Status.FAILED) if event.our_fault else event.ending


def _overdue(silent_s: float, running_s: float, limits: TimeLimits) -> Ending | None:
    if silent_s > limits.stall_s:
        return Ending(Status.TIMEOUT, f"no progress for {limits.stall_s:g} s (stall_s)")
    if running_s > limits.timeout_s:
        return Ending(Status.TIMEOUT, f"not done in {limits.timeout_s:g} s (timeout_s)")
    return None
