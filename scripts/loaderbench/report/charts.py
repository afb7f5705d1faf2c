"""The report's charts, as Vega-Lite specs."""

from collections.abc import Sequence

import altair as alt

from loaderbench.analysis.wording import entry_label
from loaderbench.model.columns import Rated, RatedLoader
from loaderbench.model.plain import Document

ROW_HEIGHT = 30
NEUTRAL = "#6b8299"
_PALETTE = [
    *("#1f77b4", "#d95f02", "#2ca02c", "#d62728", "#7b4fb3", "#8c564b", "#d9539f", "#5f6b76"),
    *("#8f9100", "#129aa8", "#0b3d91", "#b8860b", "#006d4f", "#7a0045", "#4f8fe0", "#ff6f61"),
]


def colours(names: Sequence[str]) -> dict[str, str]:
    return {name: _PALETTE[place % len(_PALETTE)] for place, name in enumerate(sorted(names))}


def point_of(row: Rated, entry: str) -> Document:
    """What names a mark, and what the page's filters go by."""
    filtered = {"loader": row.loader, "recipe": row.recipe} if isinstance(row, RatedLoader) else {}
    return {"entry": entry, **filtered}


def loader_colour(palette: dict[str, str], rows: Sequence[RatedLoader]) -> alt.Color:
    used = sorted({row.loader for row in rows})
    scale = alt.Scale(domain=used, range=[palette[name] for name in used])
    return alt.Color("loader:N", scale=scale, title=None, legend={"orient": "top"})


def ranking_chart(rows: Sequence[Rated], palette: dict[str, str]) -> Document:
    """It keeps the rows' order."""
    marks = [(point_of(row, entry_label(row, rows)), row) for row in rows]
    entries = [
        {
            **mark,
            "colour": palette.get(mark.get("loader", ""), NEUTRAL),
            "rate": row.samples_per_s,
            "low": row.samples_per_s_low,
            "high": row.samples_per_s_high,
        }
        for mark, row in marks
    ]
    points = [
        {**mark, "rate": rate, "repetition": number}
        for mark, row in marks
        for number, rate in enumerate(row.rates, 1)
    ]
    # One wild interval must not squeeze the bars; it is cut at the edge and the table has its end.
    fastest = max(point["rate"] for point in points)
    right = min(1.6 * fastest, max(fastest, *(entry["high"] or 0 for entry in entries)) * 1.03)
    scale = alt.Scale(domain=[0, right], nice=False)
    y = alt.Y("entry:N", sort=[each["entry"] for each in entries], title=None)
    x = alt.X("rate:Q", title="samples per second", scale=scale, axis={"tickCount": 6})
    rate = alt.Tooltip("rate:Q", title="samples/s", format=",.1f")
    ends = [alt.Tooltip(f"{end}:Q", format=",.1f") for end in ("low", "high")]
    base = alt.Chart({"values": entries})
    chart = alt.layer(
        base.mark_bar(opacity=0.55, height=20).encode(
            x, y, color=alt.Color("colour:N", scale=None), tooltip=["entry:N", rate, *ends]
        ),
        base.mark_rule(color="#222", clip=True).encode(alt.X("low:Q"), y, x2="high:Q"),
        alt.Chart({"values": points})
        .mark_circle(color="#222", size=36, opacity=0.8)
        .encode(x, y, tooltip=["entry:N", "repetition:O", rate]),
    ).properties(width="container", height=alt.Step(ROW_HEIGHT))
    return chart.to_dict()
