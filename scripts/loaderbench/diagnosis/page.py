"""The one page of `check` and `watch`, for the terminal, the browser and findings.csv."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from loaderbench.analysis.report.environment import templates
from loaderbench.diagnosis.evidence.loaders import place_text
from loaderbench.diagnosis.evidence.tally import LoaderTally
from loaderbench.diagnosis.evidence.timeline import Timeline
from loaderbench.diagnosis.findings import Finding
from loaderbench.system.files import csv_table, write_text
from loaderbench.system.text import duration, number, printable

FILES = ("summary.csv", "findings.csv", "report.html", "report.json")
PLACES_SHOWN, SHORTEST_PROFILE_S = 6, 0.25


@dataclass
class Section:
    title: str
    lines: Sequence[str] = ()
    table: Sequence[Sequence[str]] = ()  # with its heading first
    code: Sequence[str] = ()


@dataclass
class Page:
    verb: str
    subject: str
    headline: str = ""  # whether the job waits
    figures: dict[str, object] = field(default_factory=dict)  # for report.json
    summary: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    unproved: list[str] = field(default_factory=list)
    seen: Sequence[str] = ()  # the subjects for which the detectors had evidence
    unseen: Sequence[str] = ()
    is_proved: bool = True  # in its main points
    failure: str = ""  # why it is no pass, whatever it found
    advice: Section | None = None
    timelines: dict[str, Timeline] = field(default_factory=dict)
    seconds: float = 0  # that the timelines show

    @property
    def faults(self) -> list[Finding]:
        return [each for each in self.findings if each.is_fault]

    @property
    def reminders(self) -> list[Finding]:
        return [each for each in self.findings if not each.is_fault]

    @property
    def status(self) -> str:
        if self.faults:
            return "invalid"
        return "failed" if self.failure else "ok" if self.is_proved else "unproved"

    @property
    def conclusion(self) -> str:
        if count := len(self.faults):
            found = "One fault was found." if count == 1 else f"{count} faults were found."
            return f"{found} {self.failure}".strip()
        if self.failure:
            return self.failure
        if self.is_proved:
            return "No fault was found."
        return "No fault was found in what could be seen, but main points are unproved."

    @property
    def scope(self) -> str:
        if not self.seen:
            return ""
        unseen = f" It did not meet, or could not see: {', '.join(self.unseen)}." * bool(
            self.unseen
        )
        return f"It looked at: {', '.join(self.seen)}.{unseen}"

    def terminal_text(self) -> str:
        def named(finding: Finding) -> str:
            return f"{finding.loader}: {finding.text}" if finding.loader else finding.text

        sections = [
            Section(
                f"loaderbench {self.verb}: {self.subject}",
                [*filter(None, [self.headline]), *self.summary],
            ),
            *self.sections,
            Section("Reminders", [f"{named(each)} {each.cure}" for each in self.reminders]),
            Section("Not proved", self.unproved),
            Section("FAULTS", [f"{named(each)}\n    Cure: {each.cure}" for each in self.faults]),
        ]
        texts = [*map(_text_of, sections), f"{self.conclusion} {self.scope}".strip()]
        texts += [_text_of(self.advice)] if self.advice else []
        return printable("\n\n".join(filter(None, texts)))

    def _for_scripts(self) -> dict[str, object]:
        names = "detector", "severity", "loader", "text", "cure"
        return {
            "schema_version": 1,
            "command": self.verb,
            **{
                name: getattr(self, name)
                for name in ("subject", "status", "conclusion", "headline")
            },
            "findings": [{name: getattr(each, name) for name in names} for each in self.findings],
            **{name: getattr(self, name) for name in ("unproved", "seen", "unseen")},
            **self.figures,
        }

    def write(self, folder: Path, others: Mapping[str, str]) -> str:
        """Writes the page and other files, and returns a sentence on where they are.

        A file without text is left out, unless it is a log.
        """
        rows = [(each.severity, each.text, each.cure, each.loader) for each in self.findings]
        for timeline in self.timelines.values():
            timeline.reach(self.seconds)
        files = {
            "findings.csv": csv_table(("severity", "text", "cure", "loader"), rows),
            "report.html": templates()
            .get_template("job.html")
            .render(page=self, duration=duration),
            "report.json": json.dumps(self._for_scripts(), indent=1),
            **others,
        }
        try:
            for name in files:  # so that a full disk leaves no earlier report to pass for this one
                (folder / name).unlink(missing_ok=True)
            for name, text in files.items():
                if text or name.endswith(".log"):
                    write_text(folder / name, text)
        except OSError as error:
            return f"The report could not be written to {folder}: {error.strerror}."
        return f"The report is {folder / 'report.html'}."


def profile_section(title: str, tally: LoaderTally) -> Section:
    if sum((tally.seconds_by_place + tally.in_step).values()) < SHORTEST_PROFILE_S:
        return Section(title)
    total_s = sum(tally.profile.values())
    sample_ms = 1000 * total_s / max(1, tally.samples)
    rows = [
        (
            f"{s / total_s:.0%}",
            f"{number(sample_ms * s / total_s)} ms",
            place.work,
            place_text(place),
        )
        for place, s in tally.profile.most_common(PLACES_SHOWN)
    ]
    return Section(title, table=[("Share", "Per sample", "Work", "Place"), *rows])


def _text_of(section: Section) -> str:
    widths = [max(map(len, column)) for column in zip(*section.table, strict=True)]
    rows = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in section.table]
    lines = [*section.lines, *rows, *(f"  {each}" for each in section.code)]
    return "\n  ".join([section.title, *lines]) if lines else ""
