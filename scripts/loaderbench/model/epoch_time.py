"""The one model of an epoch's length: a fixed cost, and a time for each sample.

The report, the tuner's probes and `check` differ only in what they fit it to.
"""

from typing import NamedTuple

Arrival = tuple[float, int]  # the seconds since the epoch began, and the samples by then


class EpochTime(NamedTuple):
    fixed_s: float
    sample_s: float

    @classmethod
    def through(cls, earlier: Arrival, later: Arrival) -> "EpochTime":
        """The steady pace between two arrivals. The rest of the time until then is fixed."""
        sample_s = (later[0] - earlier[0]) / (later[1] - earlier[1])
        return cls(later[0] - later[1] * sample_s, sample_s)

    def seconds(self, samples: float) -> float:
        return self.fixed_s + samples * self.sample_s

    def samples_per_s(self, samples: float) -> float:
        return samples / self.seconds(samples)
