"""Rate against one setting, with a line for each loader and recipe, as a Vega-Lite spec."""

from collections.abc import Sequence

import altair as alt

from loaderbench.analysis.report.charts import loader_colour, point_of
from loaderbench.model.columns import RatedLoader
from loaderbench.model.plain import Document

HEIGHT = 280


def line_chart(
    rows: Sequence[tuple[float, RatedLoader]], title: str, palette: dict[str, str]
) -> Document:
    """Draws the fastest row at each value of the axis. `rows` must come fastest first."""
    best = {(row.loader, row.recipe, x): (x, row) for x, row in reversed(rows)}.values()
    places = [(point_of(row, f"{row.loader}, {row.recipe}") | {"x": x}, row) for x, row in best]
    means = [place | {"rate": row.samples_per_s} for place, row in places]
    points = [place | {"rate": rate} for place, row in places for rate in row.rates]
    channels = {
        "x": alt.X(
            "x:Q",
            title=title,
            scale={"type": "symlog", "zero": False, "nice": False, "padding": 12},
            axis={"values": sorted(dict(rows))},
        ),
        "y": alt.Y("rate:Q", title="samples per second"),
        "color": loader_colour(palette, [row for _x, row in rows]),
        "tooltip": [
            "entry:N",
            alt.Tooltip("x:Q", title=title),
            alt.Tooltip("rate:Q", title="samples/s", format=",.1f"),
        ],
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
