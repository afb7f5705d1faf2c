"""The tuner's end of a probe server: one loader on its storage, ready for many short probes."""

import json
import os
import select
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import psutil

from loaderbench.process.parentage import die_with_parent
from loaderbench.process.sandbox import Sandbox, sandbox
from loaderbench.process.shared_memory import sweeping_shared_memory
from loaderbench.process.supervise import redact
from loaderbench.records import Record, read_record
from loaderbench.storage.access import Access, open_storage
from loaderbench.storage.page_cache import evict, files_under

POLL_S = 0.2
# Data up to this share of the free memory stays in the page cache from epoch to epoch.
FITS_IN_MEMORY = 0.5
_SERVER = Path(__file__).parents[2] / "serve_probes.py"


class Prober:
    def __init__(self, server: "subprocess.Popen[bytes]", access: Access, box: Sandbox) -> None:
        self._server, self._access, self._box = server, access, box
        self._settings_files = box.files()
        self._unread = b""

    def set_cache(self, stored_bytes: int) -> str:
        """As a later epoch would find it, and not as the last probe left it."""
        if (folder := self._access.folder) is None:
            return "unknown"
        if stored_bytes > FITS_IN_MEMORY * psutil.virtual_memory().available:
            return "cold" if evict(folder)["cold"] else "unknown"
        for path in files_under(folder):
            with path.open("rb", buffering=0) as file:
                while file.read(2**20):
                    pass
        return "warm"

    @contextmanager
    def probing(self, request: Record) -> Iterator[Iterator[Record]]:
        """Gives the probe's answers, and an empty one whenever it has been silent for a moment."""
        with sweeping_shared_memory(self._box.variables):
            answers = self._ask(request)
            yield answers
            self.end_probe()
            for answer in answers:
                if not answer:
                    self.end_probe()
        for cached in self._box.files() - self._settings_files:
            os.unlink(cached)

    def _ask(self, request: Record) -> Iterator[Record]:
        assert self._server.stdin
        with suppress(BrokenPipeError):
            self._server.stdin.write(
                json.dumps({**request, "location": asdict(self._access.location)}).encode() + b"\n"
            )
        return self._answers()

    def _answers(self) -> Iterator[Record]:
        assert self._server.stdout
        while self._server.poll() is None:
            if b"\n" in self._unread:
                line, _, self._unread = self._unread.partition(b"\n")
                if "idle" in (answer := json.loads(redact(line.decode(), self._access.secrets))):
                    return
                yield answer
            elif select.select([self._server.stdout], [], [], POLL_S)[0]:
                self._unread += os.read(self._server.stdout.fileno(), 65536)
            else:
                yield {}

    def _members(self) -> list[psutil.Process]:
        return (
            psutil.Process(self._server.pid).children(recursive=True)
            if self._server.poll() is None
            else []
        )

    def rss_bytes(self) -> int:
        total = 0
        for process in self._members():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
        return total

    def end_probe(self) -> None:
        for process in self._members():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def close(self) -> None:
        self.end_probe()
        self._server.kill()


@contextmanager
def open_prober(entry: Record) -> Iterator[Prober]:
    storage, staged = entry["trial"]["storage"], Path(entry["inputs"]["staged"])
    with (
        open_storage(storage, staged, entry["trial"]["seed"]) as access,
        sandbox(read_record(Path(entry["inputs"]["env"])), access.variables) as box,
        sweeping_shared_memory(box.variables),
        subprocess.Popen(
            [box.python, _SERVER],
            bufsize=0,
            env=box.variables,
            cwd=box.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=die_with_parent,
        ) as server,
    ):
        prober = Prober(server, access, box)
        try:
            yield prober
        finally:
            prober.close()
