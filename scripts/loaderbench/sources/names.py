"""The words in the names of files and folders, and what they say about the content."""

import posixpath
import re
from collections.abc import Collection, Sequence
from functools import lru_cache

IMAGE_WORDS = re.compile(r"(jpe?g|png)?(images?|imgs?|rgb|inputs?|frames|pics|photos)|data")
MASK_WORDS = re.compile(
    r"(mask|label|annotation|annot|ann|trimap|matte|target|segmentation|segmap|seg)s?"
    r"|gt|ground|truth|groundtruth|panoptic|semantic|instances?|depth"
)
OTHER_ROLE_WORDS = re.compile(r"jpe?g|png|captions?|te?xts?|xmls?|json|yolo|voc|dir|set|outputs?")
_WORD = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])|\d+")
_JOINED = re.compile(r"\b(train|val|test)(?=(annot|mask|label)s?\b)")  # as CamVid's trainannot


@lru_cache(2**16)
def words_of(text: str) -> tuple[str, ...]:
    """Splits a name into lower-case words. `JPEGImages_2` has three: jpeg, images and 2."""
    return tuple(word.lower() for word in _WORD.findall(_JOINED.sub(r"\1_", text)))


def is_role(word: str) -> bool:
    """Whether a word says what kind of file this is, as `images` does, and not which file."""
    return any(each.fullmatch(word) for each in (IMAGE_WORDS, MASK_WORDS, OTHER_ROLE_WORDS))


def names_a_mask(column: str) -> bool:
    return any(map(MASK_WORDS.fullmatch, words_of(column)))


@lru_cache(2**16)
def without_roles(text: str) -> tuple[str, ...]:
    """The same for `train/images` and `train_labels`."""
    return tuple(word for word in words_of(text) if not is_role(word))


def are_numbered_alike(names: Collection[str]) -> bool:
    patterns = {re.sub(r"\d+", "#", name) for name in names}
    return len(patterns) == 1 and "#" in patterns.pop()


def folder_of(name: str) -> str:
    return name.rpartition("/")[0]


def stem_of(name: str) -> str:
    return posixpath.splitext(name.rpartition("/")[2])[0]


def shard_key(name: str) -> tuple[str, str]:
    """Splits a name into WebDataset's key and field, at the first dot of the file's own name."""
    folder, slash, own = name.rpartition("/")
    key, _dot, field = own.partition(".")
    return folder + slash + key, field


def common_folder(names: Sequence[str]) -> str:
    """The folder that all the names share, with its closing slash, or an empty string."""
    shared = posixpath.commonprefix([min(names), max(names)])
    return shared[: shared.rfind("/") + 1]
