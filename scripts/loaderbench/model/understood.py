"""What was made of a source, before any of its images is prepared."""

from collections.abc import Iterator
from dataclasses import dataclass, field

SHOWN_CLASSES = 8


class Doubt(str):
    """A note that stops `convert`, since the result may not be the data that the user means."""


@dataclass
class LeftOut:
    what: str  # a kind of files or columns, in the plural
    count: int
    example: str


@dataclass(kw_only=True)
class Understood:
    layout: str
    task: str  # labels, captions or boxes
    available: int | None
    notes: list[str]
    why: str = ""  # what gives the targets
    encoding: str | None = None  # of the text that was used
    split: str | None = None
    split_counts: dict[str, int | None] = field(default_factory=dict)  # None if it was not opened
    class_counts: dict[str, int] = field(default_factory=dict)  # of samples, or of boxes
    left_out: list[LeftOut] = field(default_factory=list)

    def facts(self) -> Iterator[tuple[str, str]]:
        """A heading and a sentence each."""
        yield "Layout", f"{self.layout}{', since ' if self.why else ''}{self.why}."
        count = "An unknown number" if self.available is None else f"{self.available:,}"
        has_none = list(self.class_counts) == ["unlabelled"] and self.task == "labels"
        yield "Samples", f"{count}, {'without targets' if has_none else f'with {self.task}'}."
        if self.split_counts:
            yield "Splits", ", ".join(map(self._about_split, self.split_counts)) + "."
        if self.class_counts and not has_none:
            yield "Classes", self._about_classes()
        if self.encoding:
            yield "Text", f"{self.encoding}."
        for each in self.left_out:
            yield "Left out", f"{each.what}: {each.count:,}, such as {each.example}."

    def as_text(self, name: str) -> str:
        lines = [*self.facts(), *(("Note", note) for note in self.notes)]
        shown = [f"The dataset '{name}':", *(f"  {head + ':':9} {text}" for head, text in lines)]
        # Names and labels are the user's, and must not steer the terminal.
        return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in shown)

    def _about_split(self, split: str) -> str:
        count = self.split_counts[split]
        size = "not opened" if count is None else f"{count:,}"
        return f"{split} {size}{' (used)' if split == self.split else ''}"

    def _about_classes(self) -> str:
        ranked = sorted(self.class_counts.items(), key=lambda pair: (-pair[1], pair[0]))
        shown = [f"{name[:40]} ({count:,})" for name, count in ranked]
        if len(shown) > SHOWN_CLASSES:
            shown[SHOWN_CLASSES - 2 : -2] = ["…"]
        return f"{len(ranked):,}: {', '.join(shown)}."


@dataclass
class Shown:
    """A sample on the page of `inspect`."""

    name: str
    picture: str  # a data URL
    text: str  # its label or its caption
    boxes: list[tuple[float, float, float, float, str]]  # in shares of the width and the height
