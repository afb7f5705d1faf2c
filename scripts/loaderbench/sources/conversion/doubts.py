"""Stops a conversion whose result may not be the data that the user means.

It doubts annotation that would be left unused, skipped samples, further pages of an image, a
guessed form of boxes or encoding, masks that ignore another value than 255, classes that look alike
or that training lacks, several folds, and values that would be clipped.
"""

import re
from collections.abc import Iterable

from loaderbench.errors import UserError
from loaderbench.model.source_options import SOURCE_OPTIONS, option_for
from loaderbench.model.understood import Doubt

_KEY_IN_ADVICE = re.compile(rf"`({'|'.join(SOURCE_OPTIONS)})(?:: ([^`]+))?`")


def settle_doubts(notes: Iterable[str], accepts_loss: bool) -> list[str]:
    """Returns the doubts among the notes if the user accepts them, and refuses otherwise."""
    doubts = list(dict.fromkeys(note for note in notes if isinstance(note, Doubt)))
    if doubts and not accepts_loss:
        listed = "".join(f"\n  - {doubt}" for doubt in doubts)
        raise UserError(
            f"this conversion might lose or change some of your data:{listed}\nSettle that, or "
            "add --accept-loss to convert the source as it is described above."
        )
    return list(map(str, doubts))


def with_options(text: str) -> str:
    """Rewrites advice such as `box_format: xywh` as the option that `convert` takes."""
    return _KEY_IN_ADVICE.sub(lambda found: f"`{option_for(found[1], found[2])}`", text)
