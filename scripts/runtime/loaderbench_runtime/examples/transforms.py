"""An example for fine-tuning. It is stored as a NumPy file of L x 2: its ids and their labels."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Example:
    """It is never cut. A longer one is left out when the dataset is prepared, and reported."""

    length: int = 4096


TRANSFORMS = {"examples": (Example(),)}
