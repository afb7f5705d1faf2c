"""The gain of `--faster`, from stretches of one job that ran with it and without it in turns."""

from statistics import fmean

from loaderbench.diagnosis.events import BatchNotes, stretch_batches


class Stretches:
    def __init__(self) -> None:
        self._sums: dict[int, list[float]] = {}  # samples and seconds
        self._current: int | None = None
        self._batches = 0

    def add(self, notes: BatchNotes, seconds: float, prefetch: int, length: int | None) -> None:
        if notes.stretch != self._current:
            self._current, self._batches = notes.stretch, 0
        self._batches += 1
        # A stretch's first batches were made ahead, at the pace of the one before.
        is_an_epoch = length is not None and length < 2 * stretch_batches(prefetch)
        if notes.stretch is not None and (is_an_epoch or self._batches > max(1, prefetch)):
            sums = self._sums.setdefault(notes.stretch, [0, 0])
            sums[0] += notes.samples
            sums[1] += seconds

    def pairs(self) -> list[tuple[float, float]]:
        """The rate of each stretch without it, and that of its neighbours with it."""
        rates = {n: samples / seconds for n, (samples, seconds) in self._sums.items() if seconds}
        pairs = []
        for number in sorted(rates):
            neighbours = [n for n in (number - 1, number + 1) if n in rates]
            neighbours = [n for n in neighbours if n] or neighbours  # the first has the warm-up
            if number % 2 and neighbours:
                pairs.append((rates[number], fmean(rates[n] for n in neighbours)))
        return pairs
