"""The report stage: one HTML file that needs no network."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path

import altair as alt
import vl_convert
from jinja2 import Environment, FileSystemLoader

from loaderbench.analysis import ingestion, wording
from loaderbench.analysis.features import departures, feature_table
from loaderbench.analysis.probe_check import probe_checks
from loaderbench.analysis.remote import compare_ways, sweeps
from loaderbench.analysis.summary import CONTEST, contests
from loaderbench.records import Record, read_record, write_text
from loaderbench.report.charts import NEUTRAL, colours, ranking_chart
from loaderbench.report.line_chart import line_chart
from loaderbench.report.probe_chart import probe_chart
from loaderbench.report.training_charts import timeline_chart
from loaderbench.report.ways_chart import ways_chart

BYTE_UNITS = ("B", "kB", "MB", "GB", "TB")
SCALING_AXES = {"workers": "workers", "batch_size": "batch size, samples", "ranks": "ranks"}


def render_report(tables: Path, output: Path) -> None:
    run = read_record(tables)
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "number": wording.number,
        "interval": wording.interval,
        "dataset_label": wording.dataset_label,
        "contest_title": wording.contest_title,
        "settings_label": wording.settings_label,
        "tuning_verdict": wording.tuning_verdict,
        "size": _size,
        "money": _money,
        "share": lambda value: "" if value is None else f"{value:.0%}",
        "hundredths": lambda value: "" if value is None else f"{round(value, 2) + 0:.2f}",
    }
    palette = colours(list(run["loaders"]))
    templates.globals |= {
        "emulated_label": wording.emulated_label,
        "departures": departures,
        "colour_number": list(palette).index,
    }
    page = templates.get_template("report.html").render(
        run=run,
        palette=palette,
        filters={key: sorted({row[key] for row in run["summary"]}) for key in ("loader", "recipe")},
        downloads={
            f"{name}.csv": b64encode(tables.with_name(f"{name}.csv").read_bytes()).decode()
            for name in ("summary", "trials", "ingestion")
            if run[name]
        },
        scalings=list(_scalings(run["summary"], palette)),
        rankings=[_ranking(rows, palette) for rows in contests(run["summary"])],
        ingestion_rankings=[
            _ranking(rows, {}) for rows in contests(run["ingestion"], ingestion.CONTEST)
        ],
        ways=[
            {**each, "chart": ways_chart(each, palette)} for each in compare_ways(run["summary"])
        ],
        sweeps=[
            {
                "row": rows[0],
                "chart": line_chart(rows, "rtt_ms", "emulated round trip, ms", palette),
            }
            for rows in sweeps(run["summary"], run["storages"])
        ],
        probe_checks=[
            {**each, "chart": probe_chart(each["rows"], palette)}
            for each in probe_checks(run["summary"])
        ],
        features=feature_table(run),
        grid=_grid(run["summary"]),
        vega=_vega_script(),
    )
    write_text(output, page)


def _scalings(summary: Sequence[Record], palette: dict[str, str]) -> Iterator[Record]:
    for key, axis in SCALING_AXES.items():
        for rows in contests(summary, [each for each in CONTEST if each != key]):
            if len({row[key] for row in rows}) > 1:
                title = wording.contest_title(rows[0] | {key: 1})
                yield {"title": title, "axis": axis, "chart": line_chart(rows, key, axis, palette)}


def _ranking(rows: Sequence[Record], palette: dict[str, str]) -> Record:
    shown = [
        {
            **row,
            "label": wording.entry_label(row, rows),
            "rank_label": wording.rank_label(row, rows),
            "colour": palette.get(row.get("loader", ""), NEUTRAL),
        }
        for row in rows
    ]
    timeline = timeline_chart(shown) if shown[0].get("timeline") else None
    return {"rows": shown, "chart": ranking_chart(shown), "timeline": timeline}


def _grid(summary: Sequence[Record]) -> dict[str, dict[str, list[Record]]]:
    """Rows of the summary by what was asked, then by loader."""
    grid: dict[str, dict[str, list[Record]]] = {}
    for row in summary:
        grid.setdefault(wording.contest_title(row), {}).setdefault(row["loader"], []).append(row)
    return grid


def _vega_script() -> str:
    major, minor, _patch = alt.VEGALITE_VERSION.split(".")
    bundle = vl_convert.javascript_bundle(vl_version=f"v{major}_{minor}")  # type: ignore[call-arg]
    return bundle.replace("</script", r"<\/script")


def _money(value: float) -> str:
    """Three digits, and no exponent however small."""
    return f"{Decimal(f'{value:.3g}'):,f}" if value else "0"


def _size(value: float | None) -> str:
    if value is None:
        return ""
    power = min(len(BYTE_UNITS) - 1, (len(str(round(value))) - 1) // 3)
    return f"{wording.number(value / 1000**power)} {BYTE_UNITS[power]}"
