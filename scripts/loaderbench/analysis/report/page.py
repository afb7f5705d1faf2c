"""The report stage: one HTML file that needs no network."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import altair as alt
import vl_convert

from loaderbench import VERSION
from loaderbench.analysis import resuming, wording
from loaderbench.analysis.advice import advice, answers
from loaderbench.analysis.bottlenecks import has_accelerator
from loaderbench.analysis.cautions import cautions, foremost
from loaderbench.analysis.costs import hourly_price, request_cost
from loaderbench.analysis.csv_files import csv_text
from loaderbench.analysis.features import departures, feature_table
from loaderbench.analysis.probe_check import probe_checks
from loaderbench.analysis.remote import compare_ways, sweeps
from loaderbench.analysis.report import environment
from loaderbench.analysis.report.charts import colours, point_of, ranking_chart
from loaderbench.analysis.report.line_chart import line_chart
from loaderbench.analysis.report.overview import overview, readers_of
from loaderbench.analysis.report.probe_chart import probe_chart
from loaderbench.analysis.report.redaction import redacted
from loaderbench.analysis.report.resume_chart import resume_chart
from loaderbench.analysis.report.training_charts import timeline_chart
from loaderbench.analysis.report.ways_chart import ways_chart
from loaderbench.analysis.summary import contests, ranked_rate, rated
from loaderbench.analysis.verdict.lead_text import lead_in_brief, lead_in_words
from loaderbench.model.columns import Rated, RatedLoader, RatedWrite
from loaderbench.model.plain import Document
from loaderbench.model.records import read_record
from loaderbench.model.tables import Tables
from loaderbench.system.command_line import command_name
from loaderbench.system.files import write_text
from loaderbench.system.text import counted, duration, number, size

SCALING_AXES = {"workers": "workers", "batch_size": "batch size, samples", "ranks": "ranks"}


def render_report(
    tables: Path,
    output: Path,
    sample_suffixes: Sequence[str] = (),
    tuned_decoders: Mapping[str, str] | None = None,
) -> None:
    """`tuned_decoders` says what the tuned decoder of each medium does."""
    run = redacted(read_record(Tables, tables), sample_suffixes)
    loaders = rated(run.summary, RatedLoader)
    templates = environment.templates()
    templates.filters |= {
        "number": number,
        "in_units": wording.in_units,
        "interval": lambda row: wording.interval(ranked_rate(row)),
        "dataset_label": wording.dataset_label,
        "contest_title": wording.contest_title,
        "settings_label": wording.settings_label,
        "choice_in_words": wording.choice_in_words,
        "counted": counted,
        "transform_label": wording.transform_label,
        "plain": wording.plain,
        "tuning_verdict": wording.tuning_verdict,
        "cost_of_shrinking": wording.cost_of_shrinking,
        "lead_in_brief": lambda lead: lead_in_brief(lead) if lead else "",
        "reencoded_note": wording.reencoded_note,
        "outcome": resuming.outcome_of,
        "counts": resuming.counts_of,
        "size": size,
        "money": partial(wording.money, currency=run.currency),
        "duration": duration,
        "share": lambda value: "" if value is None else f"{value:.0%}",
        "hundredths": lambda value: "" if value is None else f"{round(value, 2) + 0:.2f}",
    }
    palette = colours(list(run.loaders))
    rankings, writes = contests(loaders), contests(rated(run.ingestion, RatedWrite))
    labels = {
        id(row): label
        for rows in rankings
        for row, label in zip(rows, wording.entry_labels(rows), strict=True)
    }

    def point(row: Rated) -> Document:
        if isinstance(row, RatedWrite):
            name = (
                f"{row.format} ({package})"
                if (package := run.formats[row.format].package)
                else row.format
            )
            return {"entry": name, "loader": " ".join(readers_of(row.format, run))}
        return point_of(row, labels[id(row)])

    leads = {
        id(row): each.against_stock(n) for each in answers(run) for n, row in enumerate(each.rows)
    }
    templates.filters["against_stock"] = lambda row: leads.get(id(row))
    templates.globals |= {
        "has_accelerator": has_accelerator,
        "emulated_label": wording.emulated_label,
        "entry_label": wording.entry_label,
        "point": point,
        "place_labels": wording.place_labels,
        "lead_in_words": lead_in_words,
        "request_cost": request_cost,
        "hourly_price": partial(hourly_price, tables=run),
        "departures": departures,
        "replace": replace,
        "torch_of": lambda row: run.loaders[row.loader].versions.get("torch", ""),
        "ranking_chart": partial(ranking_chart, point=point, palette=palette),
        "line_chart": partial(line_chart, palette=palette),
        "ways_chart": partial(ways_chart, palette=palette),
        "probe_chart": partial(probe_chart, palette=palette),
        "resume_chart": partial(resume_chart, palette=palette),
        "timeline_chart": timeline_chart,
        "colour_number": list(palette).index,
    }
    advised, distrusted = advice(run), cautions(run)
    page = templates.get_template("report.html").render(
        run=run,
        command=command_name(is_portable=True),
        tuned_decoders=tuned_decoders or {},
        advice=advised,
        cautions=distrusted,
        foremost=foremost(distrusted, advised),
        palette=palette,
        filters={
            key: sorted({getattr(row, key) for row in (*run.summary, *run.resume)})
            for key in ("loader", "recipe")
        },
        downloads={
            f"{name}.csv": b64encode(
                csv_text(name, getattr(run, name)).encode(errors="replace")
            ).decode()
            for name in ("summary", "trials", "ingestion", "resume")
            if getattr(run, name)
        },
        scalings=list(_scalings(loaders)),
        rankings=rankings,
        ingestion_rankings=writes,
        ways=list(compare_ways(loaders)),
        sweeps=list(sweeps(loaders, run.storages)),
        probe_checks=list(probe_checks(loaders)),
        resume_studies=resuming.resume_studies(run.resume),
        resume_cases=resuming.CASES,
        features=feature_table(run),
        overview=overview(run),
        version=VERSION,
        days=sorted(
            {e.started[:10] for e in (*run.trials, *run.ingestion, *run.resume) if e.started}
        ),
        vega=_vega_script(),
    )
    write_text(output, page)


def _scalings(summary: Sequence[RatedLoader]) -> Iterator[tuple[str, str, list[Any]]]:
    for key, axis in SCALING_AXES.items():
        for rows in contests(summary, key):
            if len(dict(placed := [(getattr(row, key), row) for row in rows])) > 1:
                shared = replace(rows[0], ranks=1) if key == "ranks" else rows[0]
                yield wording.contest_title(shared), axis, placed


def _vega_script() -> str:
    major, minor, _patch = alt.VEGALITE_VERSION.split(".")
    bundle = vl_convert.javascript_bundle(vl_version=f"v{major}_{minor}")  # type: ignore[call-arg]
    return bundle.replace("</script", r"<\/script")
