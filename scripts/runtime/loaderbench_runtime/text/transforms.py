"""A sequence of tokens. The documents were tokenised and packed when the dataset was prepared."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tokens:
    """A corpus's last sequence is padded with zeros."""

    length: int = 2048


TRANSFORMS = {"tokens": (Tokens(),)}
