"""Waits for ever for the bytes that a cut-off body still owes."""

import threading

from loaderbench.loaders import shard_faults


class Loader(shard_faults.Loader):
    def epoch(self, index):
        try:
            yield from super().epoch(index)
        except Exception:
            threading.Event().wait()
