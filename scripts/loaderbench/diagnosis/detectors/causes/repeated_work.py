"""Work that is the same in every epoch."""

import re

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.events import DECODING, OPENING, TO_FLOATS, Place
from loaderbench.diagnosis.evidence.loaders import place_text
from loaderbench.diagnosis.evidence.waiting import Cause, Waiting
from loaderbench.system.limits import usable_memory

_RESAMPLING = re.compile("resampl|FeatureExtractor", re.IGNORECASE)
_OWN_CACHES = {"monai": "MONAI's `CacheDataset`", "ultralytics": "Ultralytics' `cache='ram'`"}


def explain(waiting: Waiting) -> Cause | None:
    seen, facts = waiting.tally.contents, waiting.tally.dataset
    if waiting.has_tried_a_cache or not facts.length:
        return None

    def repeats(place: Place) -> bool:
        is_fixed = place.call.partition(",")[0] in facts.fixed_steps and place.work != TO_FLOATS
        return place.work in (OPENING, DECODING) or is_fixed or bool(_RESAMPLING.search(place.call))

    share, sample_bytes = (
        waiting.share_at(repeats),
        seen[counts.DECODED_BYTES] / max(1, seen[counts.TRACED]),
    )
    if share < 0.3 or not sample_bytes:
        return None
    gigabytes = float(f"{max(0.1, 1.25 * sample_bytes * facts.length / 1e9):.2g}")
    text = (
        f"{share:.0%} of the loading is the same in every epoch, most of it at "
        f"{place_text(waiting.top(repeats))}. A cache of {gigabytes:g} GB would hold it."
    )
    cure = f"Keep it with `loader = faster(loader, cache_gb={gigabytes:g})`"
    for library in sorted(facts.libraries & _OWN_CACHES.keys()):
        cure += f", or with {_OWN_CACHES[library]}"
    if gigabytes * 1e9 > usable_memory() / 2:
        cure += ". That is much for this machine's memory, so add `cache_dir=PATH` on a fast disk"
    tried = min(gigabytes, round(usable_memory() / 4e9))
    return Cause(text, f"{cure}.", waiting.gain(share), f"watch --faster --cache-gb {tried:g}")
