"""Lists a source of images with masks, and reads each pair as one sample."""

import io
import re
from dataclasses import replace
from typing import IO, Any, NamedTuple

from loaderbench.model.understood import Doubt
from loaderbench.sources.layouts.mask_pairs import find_masks
from loaderbench.sources.layouts.source import Source, spread
from loaderbench.sources.layouts.split_choice import keep_one_split
from loaderbench.sources.layouts.unused import name_unused_files
from loaderbench.sources.listing import Entry, Listing, listing_of
from loaderbench.sources.tree import File
from loaderbench.workloads.medium import medium_named

LOOKED_AT = 64
# Published layouts whose masks mark what is to be ignored with another value than 255.
_OTHER_IGNORED = {
    r"ADE_(train|val)_\d{8}\.png$|ADEChallengeData2016/annotations/": (
        "ADE20K marks unlabelled pixels with 0. Subtract 1 from each mask, so that 0 becomes 255"
    ),
    r"_gt(Fine|Coarse)_labelIds\.png$": (
        "Cityscapes' labelIds have its 34 raw classes, of which 15 are not trained on. Make the "
        "labelTrainIds with Cityscapes' createTrainIdLabelImgs"
    ),
    r"(^|/)(train|val|test)annot/": "CamVid marks unlabelled pixels with 11. Change those to 255",
}


class _Pairs(NamedTuple):
    """A container whose key is an image's File, with its mask's File or bytes."""

    sequential: bool
    medium: str
    is_binary: bool

    def open(self, key: Any) -> IO[bytes]:
        image, mask = (each.read() if isinstance(each, File) else each for each in key)
        return io.BytesIO(medium_named(self.medium).pairing().packed(image, mask, self.is_binary))

    def size(self, key: Any) -> int:
        return sum(e.container.size(e.key) if isinstance(e, File) else len(e) for e in key)


def list_pairs(source: Source) -> Listing:
    masks = find_masks(source)
    source.all_samples = list(masks)
    # All splits are looked at, so that a value means the same in each.
    glanced = dict(source.read_all(spread(sorted(masks.values()), LOOKED_AT)))
    pairing = medium_named(source.spec.medium).pairing()
    is_binary, has_ignored, notes = pairing.glance_at_masks(glanced.values())
    keep_one_split(source)
    for pattern, cause in _OTHER_IGNORED.items():
        if re.search(pattern, masks[source.samples[0]]) and not has_ignored:  # or it was mended
            notes.append(Doubt(f"Loaders ignore only the value 255, and pad with it. {cause}."))
    source.spec = replace(source.spec, layout="masks")  # the medium has settled the reading
    name_unused_files(source, "masks")
    # A compressed archive cannot be read in two places in turn.
    used = (masks[name] for name in source.samples)
    held = dict(source.read_all(n for n in used if source.files[n].container.sequential))
    entries = []
    for name in source.samples:
        image, mask = source.files[name], held.get(masks[name]) or source.files[masks[name]]
        pairs = _Pairs(image.container.sequential, source.spec.medium, is_binary)
        entries.append(Entry(name, masks[name], File(image.order, (image, mask), pairs)))
    why = f"{source.samples[0]} has the mask {masks[source.samples[0]]}, and others likewise"
    return replace(listing_of("masks", File.read, entries, "masks"), why=why, notes=notes)
