"""Total time against epochs for each way to read S3, as a Vega-Lite spec."""

import math

import altair as alt

from loaderbench.analysis.remote import Ways, total_s
from loaderbench.analysis.report.charts import loader_colour, point_of
from loaderbench.model.plain import Document

HEIGHT = 280
MAX_EPOCHS = 200


def ways_chart(comparison: Ways, palette: dict[str, str]) -> Document:
    latest = max(each.epochs or 0 for each in comparison.crossings)
    last = min(MAX_EPOCHS, max(10, math.ceil(1.5 * latest)))
    lines = {f"{row.way}: {row.recipe} {row.loader}": row for row in comparison.rows}
    points = [
        {
            **point_of(row, entry),
            "way": row.way,
            "epochs": epochs,
            "hours": total_s(row, epochs) / 3600,
        }
        for entry, row in lines.items()
        for epochs in range(1, last + 1)
    ]
    chart = alt.Chart({"values": points}, width="container", height=HEIGHT).mark_line()
    return chart.encode(
        alt.X("epochs:Q", scale={"domain": [1, last]}, axis={"tickMinStep": 1}),
        alt.Y("hours:Q", title="total hours"),
        loader_colour(palette, comparison.rows),
        alt.StrokeDash("way:N", title=None, legend={"orient": "top", "symbolStrokeWidth": 2}),
        tooltip=["entry:N", "epochs:Q", alt.Tooltip("hours:Q", format=",.2f")],
    ).to_dict()
