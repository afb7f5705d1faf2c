"""Short probes against full runs, as a Vega-Lite spec."""

from collections.abc import Sequence

import altair as alt

from loaderbench.analysis import wording
from loaderbench.records import Record
from loaderbench.report.charts import loader_colour, point_of

HEIGHT = 320


def probe_chart(rows: Sequence[Record], palette: dict[str, str]) -> Record:
    points = [point_of(row, wording.entry_label(row, rows)) | row["probe_check"] for row in rows]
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
