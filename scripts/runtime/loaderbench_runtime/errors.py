"""How a loader says that it cannot do what is asked, or that it does it in a lesser way."""

import warnings

REMARKS: set[str] = set()  # those of this process, which a trial copies into its row
OWN_TARGETS = "The targets are those that your transform returns"


class Unsupported(Exception):  # noqa: N818
    """Raised with the reason when the library cannot do what the spec asks."""


def remark(text: str) -> None:
    """Notes that a loader which is being built departs from its recipe."""
    REMARKS.add(text)
    warnings.warn(text, stacklevel=2)
