"""Names for rows and contests, the same in the terminal and in the report."""

from collections.abc import Sequence

from loaderbench.records import Record


def dataset_label(row: Record) -> str:
    return f"{row['dataset']} (synthetic)" if row["synthetic"] else str(row["dataset"])


def emulated_label(name: str, emulated: object) -> str:
    return f"{name} (emulated)" if emulated and "emulated" not in name else name


def contest_title(row: Record) -> str:
    if "format" in row:
        form = "raw 1024 x 1024 x 3 arrays" if row["mode"] == "raw" else "JPEGs"
        return (
            f"{row['experiment'] or 'once, for the trials'}: writing {dataset_label(row)} as {form}"
        )
    origin = "copied first from" if row["access"] == "copy" else "from"
    storage = emulated_label(row["storage"], row["emulated"])
    consumer = emulated_label(row["consumer"], row["emulated_consumer"])
    parts = {
        f"{row['experiment']}: {dataset_label(row)} {origin} {storage}": True,
        row["transform"]: True,
        f"only {row['classes']}": row["classes"],
        f"into {consumer}": row["consumer"] != "none",
        f"{row['ranks']} ranks": row["ranks"] > 1,
        f"{row['nodes']} nodes": row["nodes"] > 1,
        f"cut off after {row['max_batches']} batches": row["max_batches"],
    }
    return ", ".join(part for part, applies in parts.items() if applies)


def entry_label(row: Record, rivals: Sequence[Record]) -> str:
    """The format, or the loader and those settings that tell it from its rivals."""
    if "format" in row:
        return str(row["format"])
    settings = {"recipe": "{}", "batch_size": "batch {}", "workers": "{} workers"}
    varying = [
        template.format(row[key])
        for key, template in settings.items()
        if any(rival[key] != row[key] for rival in rivals)
    ]
    alike = [
        rival
        for rival in rivals
        if (rival["loader"], rival["recipe"]) == (row["loader"], row["recipe"])
    ]
    knobs = [row["knobs"]] if any(rival.get("knobs") != row.get("knobs") for rival in alike) else []
    return ", ".join([row["loader"], *varying, *knobs])


def knobs_label(knobs: Record) -> str:
    return " ".join(f"{name}={value}" for name, value in sorted(knobs.items()))


def number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def interval(row: Record) -> str:
    low, high = row["samples_per_s_low"], row["samples_per_s_high"]
    return "no interval" if low is None else f"{number(low)} to {number(high)}"


def times(ratio: Sequence[float | None]) -> str:
    value, low, high = (each and (f"{each:.2f}" if each < 100 else number(each)) for each in ratio)
    return f"{value} times ({'no interval' if low is None else f'{low} to {high}'})"


def printable(text: str) -> str:
    """A library's message must not steer the terminal."""
    return "".join(each for each in text if each.isprintable() or each == "\n")


def rank_label(row: Record, rivals: Sequence[Record]) -> str:
    if "rank" not in row:
        return ""
    tied = sum(rival["rank"] == row["rank"] for rival in rivals) > 1
    return f"{row['rank']}=" if tied else str(row["rank"])


def settings_label(settings: Record) -> str:
    """Of an ingestion's row, a loader's (whose knobs are text already), or the tuner's choice."""
    if "format" in settings:
        return str(settings["format"])
    knobs = settings["knobs"]
    fixed = "{loader}, {recipe}, batch {batch_size}, {workers} workers".format_map(settings)
    return ", ".join(filter(None, [fixed, knobs if isinstance(knobs, str) else knobs_label(knobs)]))


def tuning_verdict(tuning: Record) -> str:
    effort = f"{len(tuning['probes'])} probes in {tuning['search_s']:,.0f} s"
    if not tuning["winner"]:
        causes = "; ".join(list(dict.fromkeys(p["ending"] for p in tuning["probes"]))[:3])
        return f"The tuner found nothing that runs and fits, after {effort}: {causes}."
    code = (
        f"its code could not be written out: {tuning['export_fault']}"
        if tuning["export_fault"]
        else "loader.py builds it"
    )
    return (
        f"The tuner chose {settings_label(tuning['winner'])}, after {effort}. "
        f"In {tuning['folder']}, winner.yaml measures it again, and {code}."
    )
