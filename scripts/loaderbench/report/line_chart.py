"""Rate against one setting, with a line for each loader and recipe, as a Vega-Lite spec."""

from collections.abc import Sequence

import altair as alt

from loaderbench.records import Record
from loaderbench.report.charts import loader_colour, point_of

HEIGHT = 280


def line_chart(rows: Sequence[Record], key: str, title: str, palette: dict[str, str]) -> Record:
    """`rows` are fastest first, and the fastest at each value of `key` is drawn."""
    best = {(row["loader"], row["recipe"], row[key]): row for row in reversed(rows)}.values()
    places = [
        (point_of(row, f"{row['loader']}, {row['recipe']}") | {key: row[key]}, row) for row in best
    ]
    means = [place | {"rate": row["samples_per_s"]} for place, row in places]
    points = [place | {"rate": rate} for place, row in places for rate in row["rates"]]
    values = sorted({row[key] for row in rows})
    channels = {
        "x": alt.X(
            f"{key}:Q",
            title=title,
            scale={"type": "symlog", "zero": False, "nice": False, "padding": 12},
            axis={"values": values},
        ),
        "y": alt.Y("rate:Q", title="samples per second"),
        "color": loader_colour(palette, rows),
        "tooltip": ["entry:N", f"{key}:Q", alt.Tooltip("rate:Q", title="samples/s", format=",.1f")],
    }
    dash = alt.StrokeDash("recipe:N", title=None, legend={"orient": "top"})
    return (
        alt.layer(
            alt.Chart({"values": means}).mark_line().encode(dash, **channels),
            alt.Chart({"values": points}).mark_circle().encode(**channels),
        )
        .properties(width="container", height=HEIGHT)
        .to_dict()
    )
