"""Short probes against full runs, as a Vega-Lite spec."""

import altair as alt

from loaderbench.analysis import wording
from loaderbench.analysis.probe_check import Correlation
from loaderbench.analysis.report.charts import loader_colour, point_of
from loaderbench.model.plain import Document

HEIGHT = 320


def probe_chart(check: Correlation, palette: dict[str, str]) -> Document:
    rows = check.rows
    labelled = zip(rows, wording.entry_labels(rows), check.points, strict=True)
    points = [point_of(row, label) | vars(point) for row, label, point in labelled]
    logarithmic = alt.Scale(type="log", nice=False, padding=12)
    chart = alt.Chart({"values": points}, width="container", height=HEIGHT).mark_circle(size=60)
    return chart.encode(
        alt.X("probe_samples_per_s:Q", title="predicted samples per second", scale=logarithmic),
        alt.Y("total_s:Q", title="full run, seconds", scale=logarithmic),
        loader_colour(palette, rows),
        tooltip=[
            "entry:N",
            *(alt.Tooltip(f"{n}:Q", format=",.1f") for n in ("probe_samples_per_s", "total_s")),
        ],
    ).to_dict()
