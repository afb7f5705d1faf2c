"""What `faster` says. Whichever worker knows a thing first says it, and no other does again."""

import os
import sys
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from loaderbench_runtime.memory_files import SharedFile

SUMMARY, _USED = "summary", "used "


def say(text: str, by_every_rank: bool = False) -> None:
    if by_every_rank or os.environ.get("RANK", "0") == "0":
        with suppress(OSError, ValueError):  # a closed or full stream must not end the job
            print(f"faster: {text}", file=sys.stderr, flush=True)


class Messages:
    def __init__(self) -> None:
        self._topics = SharedFile()  # a line for each. A shortcut's bare name says that it is off

    def topics(self) -> list[str]:
        return os.pread(self._topics.fileno(), 2**16, 0).decode().splitlines()

    def claim(self, topic: str) -> bool:
        """Whether the caller is the first to take up the topic."""
        with self._topics.locked():
            if is_new := topic not in (topics := self.topics()):
                os.pwrite(self._topics.fileno(), "\n".join([*topics, topic]).encode(), 0)
        return is_new

    def note_samples(self, used: Collection[str]) -> None:
        for shortcut in ("", *used):
            self.claim(_USED + shortcut)

    def say_summary(self, remarks: Collection[str] = ()) -> None:
        if not self.claim(SUMMARY):
            return
        topics = self.topics()
        used = {each.removeprefix(_USED) for each in topics if each.startswith(_USED)}
        if names := sorted(used - {"", *topics}):
            say(f"sped up {' and '.join(filter(None, [', '.join(names[:-1]), names[-1]]))}.")
        elif used:
            say("sped up nothing in the first samples, since it knows none of their work.")
        else:
            say("sped up nothing, since no batch was made through what it returned.")
        for remark in sorted(remarks):
            say(remark)

    def say_last_word(self, owner_pid: int, hit_rate: Any) -> None:
        """For a loader that is dropped before its processes could tell."""
        if os.getpid() == owner_pid:
            self.say_summary()
            if hit_rate:
                hit_rate.begin_epoch()
