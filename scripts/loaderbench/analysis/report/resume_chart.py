"""The time to resume against the place of the stop, as a Vega-Lite spec."""

from collections.abc import Sequence

import altair as alt

from loaderbench.analysis.report.charts import loader_colour
from loaderbench.analysis.report.line_chart import HEIGHT
from loaderbench.analysis.resuming import Resumed
from loaderbench.analysis.wording import entry_label
from loaderbench.model.plain import Document
from loaderbench.model.resuming import EARLY, LATE, MIDWAY

_SHARES = {stop.name: stop.share for stop in (EARLY, MIDWAY, LATE)}
_WAYS = ["from its state", "by replay"]


def resume_chart(study: Sequence[Resumed], palette: dict[str, str]) -> Document:
    rivals = [each.worst for each in study]
    points = [
        {
            "entry": entry_label(row, rivals),
            "loader": row.loader,
            "recipe": row.recipe,
            "share": _SHARES[row.stop],
            "seconds": row.resume_s if row.state_bytes else row.replay_s,
            "way": _WAYS[not row.state_bytes],
        }
        for each in study
        for row in each.unchanged
        if row.stop in _SHARES
    ]
    axis = {"format": "%", "values": list(_SHARES.values())}
    base = alt.Chart({"values": points}).encode(
        alt.X("share:Q", title="of the epoch done at the kill", axis=axis),
        color=loader_colour(palette, rivals),
    )
    seconds: Document = {"title": "seconds to the next batch"}
    tooltip = ["entry:N", "way:N", alt.Tooltip("seconds:Q", format=".2f")]
    dash = alt.StrokeDash("way:N", scale={"domain": _WAYS}, title=None, legend={"orient": "top"})
    lines = base.mark_line().encode(dash, alt.Y("median(seconds):Q", **seconds), detail="entry:N")
    dots = base.mark_circle().encode(alt.Y("seconds:Q", **seconds), tooltip=tooltip)
    return alt.layer(lines, dots).properties(width="container", height=HEIGHT).to_dict()
