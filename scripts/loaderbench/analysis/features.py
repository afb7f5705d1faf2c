"""What each loader was seen to do, and the declared reasons for what it cannot."""

from collections.abc import Sequence

from loaderbench.analysis.resuming import Resumed, outcome_of, resume_studies, worst_of
from loaderbench.model.columns import LoaderRow
from loaderbench.model.declarations import LoaderDeclaration
from loaderbench.model.records import Status
from loaderbench.model.tables import Tables

FEATURES = ("S3", "filtering", "ranks", "labels", "captions", "boxes")
NOT_RUN = "not run"


def feature_table(tables: Tables) -> dict[str, dict[str, tuple[str, str]]]:
    """A status and its reason, by loader and then by feature."""
    tasks = {each.name: each.task for each in tables.datasets}
    tried: dict[tuple[str, str], list[LoaderRow]] = {}
    # A row that its declaration ruled out says nothing of the other features that it asked for.
    for row in tables.summary:
        if not row.repetitions:
            continue
        used = {
            "S3": row.access == "direct" and tables.storages[row.storage].on_s3,
            "filtering": row.classes,
            "ranks": row.ranks > 1,
            tasks[row.dataset]: True,
        }
        for feature in filter(used.get, used):
            tried.setdefault((row.loader, feature), []).append(row)
    resumed = [each for study in resume_studies(tables.resume) for each in study]
    return {
        name: {
            feature: _verdict(tried.get((name, feature), []), _declined(loader, feature))
            for feature in FEATURES
        }
        | {"resuming": _resuming([each for each in resumed if each.worst.loader == name])}
        for name, loader in tables.loaders.items()
    }


def _resuming(resumed: Sequence[Resumed]) -> tuple[str, str]:
    """The worst that was measured, since a recipe without a state says nothing of the others."""
    measured = [each.worst for each in resumed if each.outcome != Status.UNSUPPORTED]
    if not measured:
        return (Status.UNSUPPORTED, resumed[0].worst.reason) if resumed else (NOT_RUN, "")
    outcome = outcome_of(worst_of(measured))
    rows = [row for row in measured if outcome_of(row) == outcome]
    return outcome, ", ".join(dict.fromkeys(f"{row.recipe} from {row.storage}" for row in rows))


def _declined(loader: LoaderDeclaration, feature: str) -> str | None:
    return {
        "S3": loader.declines({"protocol": "s3"}),
        "filtering": None if loader.filtering else "its declaration names no `filtering`",
        "ranks": None if loader.sharding else "its declaration names no `sharding`",
    }.get(feature)


def _verdict(rows: Sequence[LoaderRow], declined: str | None) -> tuple[str, str]:
    if not rows:
        return (Status.UNSUPPORTED, declined) if declined else (NOT_RUN, "")
    # Wrong data even once counts against it; a crash may be some other setting's doing.
    order = [Status.INVALID, Status.OK, Status.FAILED, Status.TIMEOUT, Status.UNSUPPORTED]
    telling = min(rows, key=lambda row: order.index(row.status))
    return telling.status, telling.reason


def departures(versions: dict[str, str], base: dict[str, str]) -> list[str]:
    """The packages of the common base that an env has in another version."""
    return [
        name
        for name, wanted in base.items()
        if name in versions and not f"{versions[name].partition('+')[0]}.".startswith(f"{wanted}.")
    ]
