"""The settings of a trial, and of a write.

A field here is all that a setting needs. Its config key, its part in a trial's folder, which rows
compete, which rows `compare` pairs, its label and its CSV column all follow from it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from typing import Any, NamedTuple

from loaderbench.model.plain import Document, canonical
from loaderbench.model.records import digest

NO_CONSUMER = "none"
ORIGINAL = "original"
WAYS = ("direct", "copy")  # of `access`


class Setting(NamedTuple):
    meaning: str
    values: Document  # a JSON Schema for one value
    key: str = ""  # in an experiment, if not the field's name
    many: bool = False  # an experiment lists several values, and runs every combination
    is_choice: bool = False  # rows that differ in it compete; otherwise it is part of their work
    folder: str = ""  # its part in the folder's name, which a value at the default does not get
    label: str = ""  # likewise in titles
    words: Mapping[str, str] = {}  # for values that do not read as words in a label
    default: Any = MISSING


def setting(meaning: str, values: Document, **options: Any) -> Any:
    facts = Setting(meaning, values, **options)
    if isinstance(facts.default, dict):
        return field(default_factory=dict, metadata={"setting": facts})
    return field(default=facts.default, metadata={"setting": facts})


def _whole(least: int, most: int = 10**9) -> Document:
    return {"type": "integer", "minimum": least, "maximum": most}


NAME = {"type": "string"}
_CLASS_NAMES = {
    "type": "array",
    "items": NAME,
    "minItems": 1,
    "uniqueItems": True,
    "freeText": True,
}
SHORT_SIDE = _whole(16, 16384) | {
    "type": ["integer", "string"],
    "pattern": f"^{ORIGINAL}$",
    "description": f"Give a number of pixels, or `{ORIGINAL}`.",
}
_KNOBS = {"type": "object", "additionalProperties": _whole(1, 1024)}


# fmt: off
@dataclass(kw_only=True)
class OnData:
    dataset: str = setting("The dataset's name", NAME, key="datasets", many=True)
    short_side: int | str = setting("`original`, or the pixels that the images were shrunk to before ingestion", SHORT_SIDE, default=ORIGINAL, many=True, label="shrunk to a short side of {}")
    keep_bytes: bool = setting("The samples have the source's own bytes. If not, they were shrunk or re-encoded", {"type": "boolean"}, default=True, many=True, label="re-encoded")
    stands_in: bool = False  # so few files had to be re-encoded that it is ranked with the originals

    @property
    def counts_as_original(self) -> bool:
        return self.short_side == ORIGINAL and (self.keep_bytes or self.stands_in)

    @property
    def stored(self) -> str:
        """The name of the prepared dataset. Shrunk and re-encoded ones lie beside the original."""
        if self.short_side != ORIGINAL:
            return f"{self.dataset}-short{self.short_side}"
        return self.dataset if self.keep_bytes else f"{self.dataset}-reencoded"


@dataclass(kw_only=True)
class Settings(OnData):
    loader: str = setting("The loader's name", NAME, key="loaders", many=True, is_choice=True)
    recipe: str = setting("Such as `stock` or `tuned`", NAME, key="recipes", many=True, is_choice=True, folder="{}", label="{}")
    transform: str = setting("The work on each sample", NAME, folder="{}", label="{}")
    decoder: str = setting("Of video or audio", NAME, key="decoders", default="", many=True, is_choice=True, folder="{}", label="{}")
    batch_size: int = setting("For each rank", _whole(1, 65536), many=True, is_choice=True, folder="b{}", label="batch {}")
    batching: str = setting("`random`, or `by_length` for batches of samples of like length", {"enum": ["random", "by_length"]}, default="random", many=True, is_choice=True, folder="{}", label="batched {}", words={"random": "at random", "by_length": "by length"})
    workers: int = setting("What a worker is depends on the library", _whole(0, 1024), many=True, is_choice=True, folder="w{}", label="{} workers")
    epochs: int = setting("In each repetition", _whole(1, 1000), folder="e{}")
    access: str = setting("`direct`, or `copy` to the local disk first", NAME, default="direct", many=True, folder="{}")
    ranks: int = setting("Data-parallel processes, over all nodes", _whole(1, 1024), default=1, many=True, folder="r{}", label="{} ranks")
    nodes: int = setting("Machines that share the ranks", _whole(1, 1024), default=1, folder="n{}", label="{} nodes")
    classes: list[str] | None = setting("The classes that the loader filters for", _CLASS_NAMES, default=None, folder="classes{}", label="only {}")
    max_batches: int | None = setting("Each epoch ends after this many batches a rank", _whole(1), default=None, folder="cut{}", label="cut off after {} batches")
    knobs: dict[str, int] = setting("The recipe's own settings", _KNOBS, default={}, is_choice=True, folder="{}", label="{}")


@dataclass(kw_only=True)
class Combination(Settings):
    """The settings as an experiment names them.

    A trial's spec has its storage and consumer in full.
    """

    experiment: str
    repetitions: int
    full_samples: int  # 0 leaves it to the dataset
    storage: str = setting("The storage's name", NAME, key="storages", many=True)
    consumer: str = setting("What took the batches", NAME, default=NO_CONSUMER, folder="into-{}")

    @property
    def folder(self) -> str:
        """The folder of its records. It omits the experiment, so that equal trials are shared."""
        parts = (facts.folder.format(name_part(value)) for _name, facts, value in shown(self) if facts.folder)
        return f"{self.stored}/{self.storage}/{self.loader}/{'-'.join(parts)}"


@dataclass(kw_only=True)
class WriteSettings(OnData):
    mode: str = setting("`encoded` or `raw`", {"enum": ["encoded", "raw"]}, key="modes", many=True)
    format: str = setting("The format's name", NAME, key="formats", many=True, is_choice=True)
    raw_samples: int | None = setting("The most samples in raw mode", _whole(1), default=None)
# fmt: on


@dataclass(kw_only=True)
class Write(WriteSettings):
    experiment: str  # empty for the write that trials read
    repetitions: int

    @property
    def folder(self) -> str:
        return f"{self.stored}/{self.format}/{self.mode}{self.raw_samples or ''}"


def settings_of(kind: type) -> dict[str, Setting]:
    return _settings_of(kind)


@cache
def _settings_of(kind: type) -> dict[str, Setting]:
    found = {f.name: f.metadata["setting"] for f in fields(kind) if "setting" in f.metadata}
    return {name: facts._replace(key=facts.key or name) for name, facts in found.items()}


def values_of(each: object) -> dict[str, Any]:
    return {name: getattr(each, name) for name in settings_of(type(each))}


def work_of(each: object, *free: str) -> str:
    """A key that is equal for rows that compete. They may also differ in the `free` settings."""
    settings = settings_of(type(each)).items()
    work = {n: getattr(each, n) for n, f in settings if not f.is_choice and n not in free}
    if "keep_bytes" in work and getattr(each, "stands_in", False):
        work["keep_bytes"] = True
    return canonical([*work.values()])


def shown(each: object) -> Iterator[tuple[str, Setting, Any]]:
    """The settings that are not at their default."""
    known = settings_of(type(each))
    return ((n, known[n], v) for n, v in values_of(each).items() if v != known[n].default)


def name_part(value: object) -> str:
    """Spells a value so that any filesystem takes it in a name."""
    if isinstance(value, dict):
        return "-".join(f"{name}{each}" for name, each in value.items())
    return digest(sorted(value), 8) if isinstance(value, list) else str(value)


def as_text(value: object) -> str:
    if isinstance(value, dict):
        return " ".join(f"{name}={each}" for name, each in sorted(value.items()))
    return ", ".join(value) if isinstance(value, list) else str(value)


def label(name: str, value: object) -> str:
    facts, text = settings_of(Combination)[name], as_text(value)
    return (facts.label or "{}").format(facts.words.get(text, text))


def choice_label(choice: object) -> str:
    """Names a row or the tuner's choice by the settings in which rivals may differ."""
    known = settings_of(Settings)
    values = {n: getattr(choice, n, known[n].default) for n in known if known[n].is_choice}
    return ", ".join(label(n, value) for n, value in values.items() if value != known[n].default)
