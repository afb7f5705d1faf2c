"""The line or two in which `faster` says what it did."""

from collections.abc import Iterable

from loaderbench_runtime.images.shortcuts.check import Verdict
from loaderbench_runtime.images.shortcuts.geometry import REDUCING
from loaderbench_runtime.images.shortcuts.loading import CACHE
from loaderbench_runtime.speedup.read_ahead import READING


def summary(verdict: Verdict, order: Iterable[str], cache_gb: float) -> str:
    names, reader = verdict.shortcuts.names, verdict.shortcuts.reader
    unsaid = {CACHE, REDUCING} | (set() if reader and reader.is_slow else {READING})
    sped_up = [name for name in order if name in names - unsaid]
    done = [f"sped up {_listed(sped_up)}"] if sped_up else []
    if CACHE in names:
        done.append(f"keeps up to {cache_gb:g} GB of decoded images")
    first = ", and ".join(done) or "changed nothing"
    first += f", since {verdict.obstacle}." if verdict.obstacle else "."
    others = [f"It left {name} out, since {why}." for name, why in verdict.dropped.items()]
    if cache_gb and names and CACHE not in (*names, *verdict.dropped):
        others.append("It caches nothing, since it saw no JPEG, PNG or BMP file that fits.")
    if steps := verdict.notes.unknown_steps:
        others.append(f"Your own steps run as they are: {_listed(sorted(steps))}.")
    if packages := verdict.notes.missing_packages:
        others.append(f"It would gain more after `pip install {' '.join(sorted(packages))}`.")
    return "\n".join(f"faster: {line}" for line in (first, " ".join(others)) if line)


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
