"""A kind of fault with its cure, and a finding of it in a job."""

from dataclasses import dataclass
from typing import NamedTuple


class Fault(NamedTuple):
    """Both texts are formatted with a finding's facts."""

    text: str
    cure: str

    def found(self, is_fault: bool = True, /, **facts: object) -> "Finding":
        return Finding(self, is_fault, self.text.format(**facts), self.cure.format(**facts))

    def suspected(self, **facts: object) -> "Finding":
        return self.found(False, **facts)


@dataclass
class Finding:
    fault: Fault
    is_fault: bool  # it was seen; a suspicion is only a reminder
    text: str
    cure: str
    loader: str = ""
    detector: str = ""

    @property
    def severity(self) -> str:
        return "fault" if self.is_fault else "reminder"
