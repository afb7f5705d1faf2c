"""A module for each cause of slowness. Its `explain(waiting)` gives a Cause, or None."""

from importlib import import_module
from pkgutil import iter_modules

from loaderbench.diagnosis.events import SHORTCUTS
from loaderbench.diagnosis.evidence.loaders import place_text
from loaderbench.diagnosis.evidence.waiting import Cause, Waiting

LEAST_GAIN, MOST_CAUSES = 1.04, 3


def causes_of(waiting: Waiting) -> list[Cause]:
    """The one that is most worth curing comes first."""
    causes = []
    for module in iter_modules(__path__):
        cause = import_module(f"{__name__}.{module.name}").explain(waiting)
        if cause and cause.gain >= LEAST_GAIN:
            causes.append(cause._replace(name=module.name))
    causes.sort(key=lambda each: (not each.is_root, -_worth(each)))
    return causes[:MOST_CAUSES] or _costliest_place(waiting)


def _worth(cause: Cause) -> float:
    """One line that keeps the data as it is goes before a cure that gains a little more."""
    return (cause.gain - 1) * (1.5 if "--faster" in cause.verb else 1)


def _costliest_place(waiting: Waiting) -> list[Cause]:
    if not waiting.tally.profile:
        return []
    share = waiting.share_at((place := waiting.top(bool)).__eq__)
    text = f"{share:.0%} of the loading is at {place_text(place)}."
    cure = "No general cure is known. Do less there, or do it once beforehand and store the result."
    if place.call.startswith(SHORTCUTS):
        cure = "That work is already sped up, so only smaller samples would make it less."
    return [Cause(text, cure, waiting.gain(share), "", name="costliest_place")]
