"""The timeline of a training run, as a Vega-Lite spec."""

from collections.abc import Iterator, Sequence

import altair as alt

from loaderbench.analysis.report.charts import BAR_HEIGHT, MOST_BARS, ROW_HEIGHT, point_of
from loaderbench.analysis.training import PHASES
from loaderbench.analysis.wording import entry_labels
from loaderbench.model.columns import RatedLoader
from loaderbench.model.plain import Document

PHASE_COLOURS = ("#8a97a3", "#f0b429", "#2f8f5b", "#d1495b", "#6d5bd0")
EPOCHS_SHOWN = 5


def timeline_chart(rows: Sequence[RatedLoader]) -> Document:
    labelled = dict(zip(entry_labels(rows), rows[:MOST_BARS], strict=False))
    chart = alt.Chart({"values": [span for each in labelled.items() for span in _spans(*each)]})
    scale = alt.Scale(domain=list(PHASES), range=list(PHASE_COLOURS))
    return (
        chart.mark_bar(height=BAR_HEIGHT)
        .encode(
            alt.X("start:Q", title="seconds since set-up began"),
            alt.X2("end:Q"),
            alt.Y("entry:N", sort=list(labelled), title=None),
            alt.Color("phase:N", scale=scale, title=None, legend={"orient": "top"}),
            tooltip=["entry:N", "epoch:O", "phase:N", alt.Tooltip("seconds:Q", format=".3f")],
        )
        .properties(width="container", height=alt.Step(ROW_HEIGHT))
        .to_dict()
    )


def _spans(label: str, row: RatedLoader) -> Iterator[Document]:
    start = 0.0
    for epoch, phases in enumerate((row.timeline or [])[:EPOCHS_SHOWN], 1):
        for phase in filter(phases.get, PHASES):
            place = {"start": start, "end": (start := start + phases[phase])}
            what = {**point_of(row, label), "epoch": epoch, "phase": phase}
            yield {**what, **place, "seconds": phases[phase]}
