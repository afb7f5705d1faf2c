"""Measures other arguments for a DataLoader, each in turns with the loader without it."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from statistics import geometric_mean
from typing import Any

from loaderbench.diagnosis.examination import FASTER, UNCOMPARED, Remedy, Speed
from loaderbench.diagnosis.experiments.sameness import Sameness
from loaderbench.diagnosis.experiments.subject import OutOfTime, until, variant
from loaderbench.diagnosis.experiments.timing import FEWEST_ROUNDS, Pass
from loaderbench.diagnosis.inspection.batches import walk
from loaderbench.model.entries import LEAST_GAIN
from loaderbench.model.epoch_time import EpochTime
from loaderbench.system.limits import usable_cores

ROUNDS, ROUNDS_AHEAD, RUN_S = 6, 3, 1.0
BUDGET_A_ROUND_S = 10  # so that a larger budget gives more rounds
ENDLESS = 10**9  # the samples in an epoch of unknown length
COMPARING_DATA = 0.25  # the share of the time that is kept for seeing that the data stays the same


class Trials:
    def __init__(self, loader: Any, speed: Speed, remedies: list[Remedy]) -> None:
        """What it finds goes into `remedies`."""
        self._loader, self._speed, self._remedies = loader, speed, remedies
        self._sameness, self._advised = Sameness(loader), dict[str, Any]()

    def run(self, may_add_workers: bool, opens_images: bool, ends: float) -> None:
        """The most promising change comes first: workers for idle cores, or else `faster`."""
        loader = self._loader
        if not may_add_workers:
            self._pass_over("num_workers", "more workers are not known to be safe")
            self._try_the_rest(loader, opens_images, ends)
            return
        midway = ends - 0.45 * (ends - time.monotonic())
        if opens_images and loader.num_workers >= usable_cores():
            self._try_the_rest(loader, opens_images, (midway + ends) / 2)
            self._with_best_workers(loader, ends)
        else:
            self._try_the_rest(self._with_best_workers(loader, midway), opens_images, ends)

    def _try_the_rest(self, loader: Any, opens_images: bool, ends: float) -> None:
        changes: list[tuple[str, Any]] = []
        if opens_images and (sped_up := _faster(loader.dataset)) is not loader.dataset:
            changes.append(("dataset", sped_up))
        if loader.num_workers and not loader.persistent_workers:
            changes.append(("persistent_workers", True))
        if loader.num_workers:
            changes.append(("prefetch_factor", 2 * loader.prefetch_factor))
        if not loader.pin_memory and sys.modules["torch"].cuda.is_available():
            changes.append(("pin_memory", True))
        elif not loader.pin_memory:
            self._pass_over("pin_memory=True", "there is no GPU here")
        for (key, value), remedy in zip(changes, self._compare(loader, changes, ends), strict=True):
            if key == "dataset":  # faster holds each of its calls against the library's
                remedy.is_harmless = not remedy.remark
            elif _gain_of(remedy):
                self._compare_data(remedy, key, value, ends)

    def _compare_data(self, remedy: Remedy, key: str, value: Any, ends: float) -> None:
        objection = UNCOMPARED
        with suppress(OutOfTime), until(ends):
            # Pinning copies a finished batch, and a fork could not use CUDA to show it.
            objection = (
                ""
                if key == "pin_memory"
                else self._sameness.objection_to(key, value, self._advised)
            )
        if objection:
            remedy.remark = objection
        else:
            remedy.is_harmless, self._advised[key] = True, value

    def _pass_over(self, line: str, why: str) -> None:
        self._remedies.append(Remedy(line, remark=f"not tried, since {why}"))

    def _with_best_workers(self, loader: Any, ends: float) -> Any:
        """Picks the fewest workers that are about as fast as the best, since more cost memory."""
        cores = usable_cores()
        counts = sorted({cores, 2 * cores} - {loader.num_workers})
        found = self._compare(loader, [("num_workers", count) for count in counts], ends)
        gains = list(map(_gain_of, found))
        best = next(n for n, gain in enumerate(gains) if gain * LEAST_GAIN >= max(gains))
        if gains[best]:
            self._compare_data(found[best], "num_workers", counts[best], ends)
        return variant(loader, num_workers=counts[best]) if found[best].is_harmless else loader

    def _compare(self, loader: Any, changes: list[tuple[str, Any]], ends: float) -> list[Remedy]:
        remedies = [Remedy(FASTER if k == "dataset" else f"{k}={value}") for k, value in changes]
        self._remedies += remedies
        rounds = max(ROUNDS, int((ends - time.monotonic()) / BUDGET_A_ROUND_S))
        # The other changes seldom gain much, so `faster` has its first rounds to itself.
        ahead = ROUNDS_AHEAD if remedies and remedies[0].line == FASTER else 0
        with suppress(OutOfTime), until(ends - COMPARING_DATA * (ends - time.monotonic())):
            for number in range(ahead + rounds if changes else 0):
                without = self._epoch(variant(loader))
                playing = changes[:1] if number < ahead else changes
                for (key, value), remedy in zip(playing, remedies, strict=False):
                    try:
                        to_gpu = key == "pin_memory"
                        base = self._epoch(variant(loader), to_gpu) if to_gpu else without
                        changed = self._epoch(variant(loader, **{key: value}), to_gpu)
                        if key == "persistent_workers" and changed.sample_s and base.sample_s:
                            # They spare only the start, which noise in the rest would drown.
                            changed = changed._replace(sample_s=base.sample_s)
                        samples = self._speed.samples or ENDLESS
                        remedy.ratios.append(base.seconds(samples) / changed.seconds(samples))
                    except Exception as error:
                        remedy.remark = f"it fails with {type(error).__name__}"
                        remedy.has_failed = True
        return remedies

    def _epoch(self, loader: Any, to_gpu: bool = False) -> EpochTime:
        """Times a later epoch. One that ends in the time is all fixed cost."""
        workers, noted = max(1, loader.num_workers), Pass()
        if loader.persistent_workers:  # start them, and let them finish what they were asked ahead
            noted.run(loader, int, lambda: True)
            time.sleep(loader.prefetch_factor * noted.elapsed_s)
            noted = Pass()

        def samples() -> int:
            return (len(noted.arrivals) + 1) * self._speed.batch_size

        def is_enough() -> bool:
            has_rounds = len(noted.arrivals) >= FEWEST_ROUNDS * workers
            return has_rounds and noted.elapsed_s > RUN_S and len(noted.arrivals) % workers == 0

        noted.run(_copied(loader) if to_gpu else loader, samples, is_enough)
        if noted.ended or not (window := noted.steady_window(workers)):
            return EpochTime(noted.elapsed_s, 0)
        return EpochTime.through(*window)


def _faster(dataset: Any) -> Any:
    from loaderbench_runtime import faster  # which needs torch

    return faster(dataset)


def _gain_of(remedy: Remedy) -> float:
    """The mean gain, or 0 if it is too small to count. The verdict's rule decides if it is real."""
    gain = 0 if remedy.remark or not remedy.ratios[1:] else geometric_mean(remedy.ratios)
    return gain if gain >= LEAST_GAIN else 0


def _copied(loader: Any) -> Iterator[Any]:
    for batch in loader:
        for _path, value in walk(batch):
            if hasattr(value, "cuda"):
                value.cuda(non_blocking=True)
        yield batch
