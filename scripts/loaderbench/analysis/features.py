"""What each loader was seen to do, and the declared reasons for what it cannot."""

from collections.abc import Sequence

from loaderbench.records import Record, Status

FEATURES = ("S3", "filtering", "ranks", "labels", "captions", "boxes")
NOT_RUN = "not run"


def feature_table(tables: Record) -> dict[str, dict[str, Record]]:
    """By loader, then by feature: a status and its reason."""
    tasks = {each["name"]: each["task"] for each in tables["datasets"]}
    tried: dict[tuple[str, str], list[Record]] = {}
    # A row that its declaration ruled out says nothing of the other features that it asked for.
    for row in (each for each in tables["summary"] if each["repetitions"]):
        on_disk = tables["storages"][row["storage"]]["kind"] in ("local", "path")
        used = {
            "S3": row["access"] == "direct" and not on_disk,
            "filtering": row["classes"],
            "ranks": row["ranks"] > 1,
            tasks[row["dataset"]]: True,
        }
        for feature in filter(used.get, used):
            tried.setdefault((row["loader"], feature), []).append(row)
    return {
        name: {
            feature: _verdict(tried.get((name, feature), []), _declined(loader, feature))
            for feature in FEATURES
        }
        for name, loader in tables["loaders"].items()
    }


def _declined(loader: Record, feature: str) -> str | None:
    if feature == "S3":
        rules = (
            each for each in loader.get("unsupported", []) if each["when"] == {"protocol": "s3"}
        )
        return next((rule["reason"] for rule in rules), None)
    key = {"filtering": "filtering", "ranks": "sharding"}.get(feature)
    return f"its declaration names no `{key}`" if key and key not in loader else None


def _verdict(rows: Sequence[Record], declined: str | None) -> Record:
    if not rows:
        return {"status": Status.UNSUPPORTED if declined else NOT_RUN, "reason": declined or ""}
    # Wrong data even once counts against it; a crash may be some other setting's doing.
    order = [Status.INVALID, Status.OK, Status.FAILED, Status.TIMEOUT, Status.UNSUPPORTED]
    telling = min(rows, key=lambda row: order.index(row["status"]))
    return {key: telling[key] for key in ("status", "reason")}


def departures(versions: Record, base: Record) -> list[str]:
    """The packages of the common base that an env has in another version."""
    return [
        name
        for name, wanted in base.items()
        if name in versions and not f"{versions[name].partition('+')[0]}.".startswith(f"{wanted}.")
    ]
