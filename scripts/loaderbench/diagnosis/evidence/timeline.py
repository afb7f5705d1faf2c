"""The share of time that went to waiting, over a job's life, in a bounded number of bins."""

BINS = 240
IN_USE, WAITING, STARTING = range(3)


class Timeline:
    def __init__(self, origin: float) -> None:
        self._origin, self.bin_s = origin, 0.01
        self.bins = [[0.0] * 3 for _bin in range(BINS)]

    def add(self, kind: int, ended: float, seconds: float) -> None:
        end = max(0, ended - self._origin)
        self.reach(end)
        begin = max(0, end - seconds)
        for number in range(int(begin / self.bin_s), int(end / self.bin_s) + 1):
            edges = number * self.bin_s, (number + 1) * self.bin_s
            self.bins[number][kind] += min(end, edges[1]) - max(begin, edges[0])

    def reach(self, seconds: float) -> None:
        """Widens the bins until they cover so long a time."""
        while seconds / self.bin_s >= BINS:
            pairs = zip(self.bins[::2], self.bins[1::2], strict=True)
            merged = [[a + b for a, b in zip(*pair, strict=True)] for pair in pairs]
            self.bins = merged + [[0.0] * 3 for _bin in range(BINS // 2)]
            self.bin_s *= 2
