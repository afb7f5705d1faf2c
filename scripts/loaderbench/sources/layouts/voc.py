"""Pascal VOC: an XML file for each image, with the corners of its objects.

`voc` gives the boxes of whole objects from Pascal VOC's XML files.
"""

from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from loaderbench.errors import UserError
from loaderbench.sources.layouts.box_columns import ONLY_CLASS, as_xywh
from loaderbench.sources.layouts.reading import Reading, Weight
from loaderbench.sources.layouts.source import Source, spread
from loaderbench.sources.layouts.twins import twins_in_split

LOOKED_AT = 50
_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def voc(source: Source) -> Iterator[Reading]:
    twins = twins_in_split(source, "xml")
    probed = source.read_all(spread(list(twins.values()), LOOKED_AT))
    if not any("<bndbox" in source.text.glance(data) for _name, data in probed):
        return
    reading = Reading(
        layout="voc",
        why="the images have .xml files of Pascal VOC's boxes",
        weight=Weight.STATED,
        task="boxes",
        targets={},
        uses=set(twins.values()),
        lacking="it has no .xml file",
        yields_to_folders=True,
    )
    images = {name: image for image, name in twins.items()}
    for name, data in source.read_all(images):
        try:
            reading.targets[images[name]] = list(_boxes(source.text.decode(name, data)))
        except (ElementTree.ParseError, ValueError, UserError) as error:
            reading.lost.append((images[name], f"{name} is no valid annotation: {error}"))
    yield reading


def _boxes(text: str) -> Iterator[list[Any]]:
    """Yields the boxes of whole objects, and not those of their parts."""
    for each in ElementTree.fromstring(text.lstrip()).iterfind("object"):
        corners = [each.findtext(f"bndbox/{corner}", "") for corner in _CORNERS]
        yield [*as_xywh(corners, "xyxy"), each.findtext("name", "").strip() or ONLY_CLASS]
