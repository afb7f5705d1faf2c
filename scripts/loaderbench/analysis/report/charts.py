"""The report's charts, as Vega-Lite specs."""

import zlib
from collections.abc import Callable, Sequence

import altair as alt

from loaderbench.analysis.summary import ranked_rate, rates_by_round
from loaderbench.analysis.wording import interval
from loaderbench.model.columns import Rated, RatedLoader
from loaderbench.model.plain import Document
from loaderbench.model.settings import Settings

ROW_HEIGHT, BAR_HEIGHT = 24, 16
MOST_BARS = 60  # the table below a chart has every row
INK = "currentColor"  # the page's text, in light and in dark
NEUTRAL = "#6b8299"
_COLOURS = {
    **{"pytorch": "#d95f02", "ffcv": "#1f77b4", "webdataset": "#2ca02c", "deeplake3": "#7b4fb3"},
    **{"deeplake4": "#d9539f", "squirrel": "#a0685c", "hub": "#4263eb", "torchdata": "#d62728"},
    **{"dali": "#8f9100", "litdata": "#129aa8", "mosaic": "#b5179e", "lance": "#0b8f6b"},
    **{"huggingface": "#e0a800", "spdl": "#77828f", "grain": "#5aa9f0", "energon": "#76b900"},
    "memmap": "#ff9d8a",
    "petastorm": "#a67c00",
}


def colours(names: Sequence[str]) -> dict[str, str]:
    """A colour for each loader, chosen by its name so that it is the same in every report."""
    return {n: _COLOURS.get(n, f"hsl({zlib.crc32(n.encode()) % 360}, 45%, 45%)") for n in names}


def point_of(row: Rated, entry: str) -> Document:
    """What names a mark, and what the page's filters go by."""
    filtered = {"loader": row.loader, "recipe": row.recipe} if isinstance(row, RatedLoader) else {}
    return {"entry": entry, **filtered}


def loader_colour(palette: dict[str, str], rows: Sequence[Settings]) -> alt.Color:
    used = sorted({row.loader for row in rows})
    scale = alt.Scale(domain=used, range=[palette[name] for name in used])
    return alt.Color("loader:N", scale=scale, title=None, legend={"orient": "top"})


def ranking_chart(
    rows: Sequence[Rated], point: Callable[[Rated], Document], palette: dict[str, str]
) -> Document:
    """A bar chart of the first rows' rates, in the order given. Stock recipes' bars are hollow."""
    marks = [(point(row), row) for row in rows[:MOST_BARS]]
    entries = [
        {
            **mark,
            "colour": palette.get(mark.get("loader", ""), NEUTRAL),
            "opacity": 0.08 if mark.get("recipe") == "stock" else 0.7,
            **dict(zip(("rate", "low", "high"), ranked_rate(row), strict=True)),
            "95% interval": interval(ranked_rate(row)),
        }
        for mark, row in marks
    ]
    points = [
        {**mark, "rate": rate, "repetition": number}
        for mark, row in marks
        for number, rate in enumerate(rates_by_round(row).values(), 1)
    ]
    # One wild interval must not squeeze the bars; it is cut at the edge and the table has its end.
    fastest = max(point["rate"] for point in points)
    right = min(1.6 * fastest, max(fastest, *(entry["high"] or 0 for entry in entries)) * 1.03)
    scale = alt.Scale(domain=[0, right], nice=False)
    y = alt.Y("entry:N", sort=[each["entry"] for each in entries], title=None)
    x = alt.X("rate:Q", title="samples per second", scale=scale, axis={"tickCount": 6})
    rate = alt.Tooltip("rate:Q", title="samples/s", format=",.1f")
    base = alt.Chart({"values": entries})
    chart = alt.layer(
        base.mark_bar(height=BAR_HEIGHT, strokeWidth=1.5).encode(
            x,
            y,
            fill=alt.Fill("colour:N", scale=None),
            stroke=alt.Stroke("colour:N", scale=None),
            fillOpacity=alt.FillOpacity("opacity:Q", scale=None),
            tooltip=["entry:N", rate, "95% interval:N"],
        ),
        base.mark_rule(color=INK, clip=True).encode(alt.X("low:Q"), y, x2="high:Q"),
        alt.Chart({"values": points})
        .mark_circle(color=INK, size=28, opacity=0.8)
        .encode(x, y, tooltip=["entry:N", "repetition:O", rate]),
    ).properties(width="container", height=alt.Step(ROW_HEIGHT))
    return chart.to_dict()
