"""What a run prints at its end: the answer in a screenful, or every ranking."""

from collections.abc import Iterator, Sequence

from loaderbench.analysis import wording
from loaderbench.analysis.advice import LEADING, Advice
from loaderbench.analysis.cautions import Caution, cautions, foremost
from loaderbench.analysis.resuming import FAULTS, Resumed, resume_studies
from loaderbench.analysis.summary import contests, ranked_rate, rated
from loaderbench.model.columns import LoaderRow, Rated, RatedLoader, RatedWrite, WriteRow
from loaderbench.model.records import Status
from loaderbench.model.tables import Tables
from loaderbench.system.command_line import install_runtime
from loaderbench.system.text import counted, number, printable, size

UNMEASURED_SHOWN = 20
SHORT_LIST, SHORT_RESUMES = 2, 12


def answer_text(tables: Tables, advised: Advice | None) -> str:
    writes = contests(rated(tables.studied_writes, RatedWrite))
    ranked: Sequence[RatedWrite | RatedLoader] = next(iter(writes), [])
    ranked = advised.first.rows if advised else ranked
    shown = advised.first.leading() if advised else ranked[:LEADING]
    studies = resume_studies(tables.resume)
    faulty = [found for each in studies[1:] if (found := [r for r in each if r.outcome in FAULTS])]
    verdicts = [each.verdict for each in tables.claims]
    counts = ", ".join(f"{verdicts.count(each)} {each}" for each in dict.fromkeys(verdicts))
    return _text(
        _contest(shown, ranked) if shown else [],
        *(_resumed(each, SHORT_RESUMES) for each in studies[:1] + faulty[:SHORT_LIST]),
        _unmeasured(tables, SHORT_LIST),
        _cautions(foremost(cautions(tables), advised)),
        [
            *map(wording.tuning_verdict, tables.tunings[:SHORT_LIST]),
            *([f"Published claims: {counts}."] if counts else []),
            *(_answer(advised) if advised else []),
        ],
    )


def ranking_text(tables: Tables, advised: Advice | None) -> str:
    ranked: list[Sequence[RatedWrite | RatedLoader]] = [
        *contests(rated(tables.studied_writes, RatedWrite)),
        *contests(rated(tables.summary, RatedLoader)),
    ]
    claims = [f"  {c.source}: {c.text}: {c.verdict}" for c in tables.claims]
    heading = "Published claims; the report lists our departures from their protocols"
    return _text(
        *(_contest(rows, rows) for rows in ranked),
        *(_resumed(each, len(each)) for each in resume_studies(tables.resume)),
        _unmeasured(tables, UNMEASURED_SHOWN),
        claims and [heading, *claims],
        _cautions(cautions(tables)),
        [*map(wording.tuning_verdict, tables.tunings), *(_answer(advised) if advised else [])],
    )


def _text(*blocks: Sequence[str]) -> str:
    return printable("\n\n".join("\n".join(lines) for lines in blocks if lines)) + "\n"


def _answer(advised: Advice) -> Iterator[str]:
    first, differing = advised.first, advised.differing
    yield f"Use {_with_rate(first.choice)}."
    yield from (f"  {text}" for text in (first.gain(), first.standing(), first.catches()) if text)
    if first.all_need_a_conversion():
        yield "  It ran on a conversion, since no loader here reads your files as they lie."
    yield f"  To adopt it: {first.adoption()}"
    if first.needs_one_line():
        yield f"  That needs: {install_runtime()}"
        yield "  The gain depends on your transform, and `watch --faster` measures it on your job."
    if text := first.with_one_line():
        yield f"  {text}"
    for other in advised.elsewhere:
        yield f"{other.origin()}, use {_with_rate(other.choice)}."
        yield from (f"  {t}" for t in (other.gain(), other.standing(), other.catches()) if t)
        yield f"  To adopt it: {other.adoption()}"
    for other in differing[:SHORT_LIST]:
        yield f"{_other_choice(other.choice)} {other.catches()}".strip()
    if more := differing[SHORT_LIST:]:
        yield f"The report has {counted(len(more), 'more answer')}."
    for other, gain, is_advised in advised.copies[:SHORT_LIST]:
        choice = other.choice
        if not is_advised:
            title = wording.contest_title(choice)
            yield f"{title}: not advised. Its best is {_with_rate(choice)}. {gain}"
            yield f"  {wording.cost_of_shrinking(choice)}"
            continue
        yield _other_choice(choice)
        yield f"  It gives {number(choice.projected_samples_per_s)} samples/s. {gain}"
        yield f"  {wording.cost_of_shrinking(choice)} {other.catches()}".rstrip()
        yield f"  To adopt it: {choice.export_command}"


def _with_rate(row: RatedLoader) -> str:
    rate = number(row.projected_samples_per_s)
    return f"{wording.choice_in_words(row)}, for {rate} samples/s"


def _other_choice(row: RatedLoader) -> str:
    return f"{wording.contest_title(row)}: use {wording.choice_in_words(row)}."


def _resumed(study: Sequence[Resumed], most: int) -> list[str]:
    rows = [each.worst for each in study]
    lines = [
        f"  {wording.entry_label(each.worst, rows)}: {each.outcome}; {each.in_words()}"
        for each in study
    ]
    more = [f"  The report has {len(lines) - most} more."] if lines[most:] else []
    return [f"{wording.contest_title(rows[0])}. Resuming after a kill.", *lines[:most], *more]


def _cautions(found: Sequence[Caution]) -> list[str]:
    return ["Cautions", *(f"  {each.text}" for each in found)] if found else []


def _unmeasured(tables: Tables, most: int) -> list[str]:
    """A wrong loader comes first, and one that was only unsupported last."""
    rows: list[WriteRow | LoaderRow] = [*tables.studied_writes, *tables.summary]
    causes: dict[str, list[WriteRow | LoaderRow]] = {}
    for row in sorted(rows, key=lambda each: list(Status).index(each.status)):
        if not isinstance(row, Rated):
            causes.setdefault(f"{row.status}: {row.reason}", []).append(row)
    lines = [
        f"  {wording.row_name(first)}{f' and {len(others)} more' if others else ''}: {cause}"
        for cause, (first, *others) in causes.items()
    ]
    more = f", for {len(lines)} causes in all" if lines[most:] else ""
    return lines and [f"Without a rate{more}", *lines[:most]]


def _contest(
    shown: Sequence[RatedWrite | RatedLoader], rows: Sequence[RatedWrite | RatedLoader]
) -> list[str]:
    full = f" in an epoch of {rows[0].full_samples:,}" if isinstance(rows[0], RatedLoader) else ""
    lines = [
        wording.contest_title(rows[0]),
        f"Samples/s{full} (95% interval); '=' is a shared rank.",
    ]
    wanted = set(map(id, shown))
    named = zip(rows, wording.place_labels(rows), wording.entry_labels(rows), strict=True)
    entries = [each for each in named if id(each[0]) in wanted]
    width = max(len(label) for _row, _place, label in entries)
    for row, place, label in entries:
        rate = ranked_rate(row)
        figures = f"{number(rate.value):>9}  ({wording.interval(rate)})"
        lines.append(f"  {place:<4}{label:<{width}} {figures}{_remarks(row)}")
    return lines + [f"  {cost}" for cost in [wording.cost_of_shrinking(rows[0])] if cost]


def _remarks(row: Rated) -> str:
    if not isinstance(row, RatedLoader):
        return ""
    used = row.accelerator_utilisation
    remarks = [
        wording.in_units(row),
        "" if used is None else f"{used:.0%} utilisation, {row.device}",
        wording.reencoded_note(row),
        "weak shuffle" if row.weak_shuffle else "",
        "decodes on the GPU, and was not tried with a model" if row.entry.is_untried_on_gpu else "",
        f"{size(row.gpu_memory_bytes)} on the GPU" if row.gpu_memory_bytes else "",
    ]
    return "".join(f"  {text}" for text in [*remarks, row.remarks] if text)
