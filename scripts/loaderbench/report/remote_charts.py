"""Line charts for remote storage, as Vega-Lite specs."""

import math
from collections.abc import Sequence

import altair as alt

from loaderbench.analysis import wording
from loaderbench.analysis.remote import total_s
from loaderbench.records import Record

HEIGHT = 280
MAX_EPOCHS = 200


def _colour(names: dict[str, str]) -> alt.Color:
    scale = alt.Scale(domain=list(names), range=list(names.values()))
    return alt.Color(
        "entry:N", title=None, scale=scale, legend={"orient": "top", "labelLimit": 300}
    )


def ways_chart(comparison: Record, palette: dict[str, str]) -> Record:
    latest = max(each["epochs"] or 0 for each in comparison["crossings"])
    last = min(MAX_EPOCHS, max(10, math.ceil(1.5 * latest)))
    lines = {f"{row['way']}: {row['loader']}": row for row in comparison["rows"]}
    points = [
        {"entry": entry, "way": row["way"], "epochs": epochs, "seconds": total_s(row, epochs)}
        for entry, row in lines.items()
        for epochs in range(1, last + 1)
    ]
    chart = alt.Chart({"values": points}, width="container", height=HEIGHT).mark_line()
    return chart.encode(
        alt.X("epochs:Q", scale={"domain": [1, last]}, axis={"tickMinStep": 1}),
        alt.Y("seconds:Q", title="total seconds"),
        _colour({entry: palette[row["loader"]] for entry, row in lines.items()}),
        alt.StrokeDash("way:N", title=None, legend={"orient": "top", "symbolStrokeWidth": 2}),
        tooltip=["entry:N", "epochs:Q", alt.Tooltip("seconds:Q", format=",.1f")],
    ).to_dict()


def sweep_chart(rows: Sequence[Record], palette: dict[str, str]) -> Record:
    entries = [wording.entry_label(row, rows) for row in rows]
    pairs = list(zip(entries, rows, strict=True))
    means = [{"entry": e, "rtt": row["rtt_ms"], "rate": row["samples_per_s"]} for e, row in pairs]
    points = [
        {"entry": e, "rtt": row["rtt_ms"], "rate": r} for e, row in pairs for r in row["rates"]
    ]
    channels = (
        alt.X("rtt:Q", title="emulated round trip, ms"),
        alt.Y("rate:Q", title="samples per second", scale={"type": "log"}),
        _colour({entry: palette[row["loader"]] for entry, row in pairs}),
        alt.Tooltip("rate:Q", format=",.1f"),
    )
    return (
        alt.layer(
            alt.Chart({"values": means}).mark_line().encode(*channels),
            alt.Chart({"values": points}).mark_circle().encode(*channels),
        )
        .properties(width="container", height=HEIGHT)
        .to_dict()
    )
