"""`loaderbench compare OLD NEW`

It gives the new rate over the old for each row that both runs have, and says what changed around
them. It exits with 1 if an `ok` row no longer is, or has slowed beyond the noise. Chance raises
that alarm in at most 5% of comparisons, however many rows they have, so one repetition finds no
slowdown. Drift between the runs counts as a real change.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from loaderbench.analysis import wording
from loaderbench.analysis.comparison import REGRESSION, Pair, changes, pairs, rows_of
from loaderbench.errors import UserError
from loaderbench.model.records import read_record
from loaderbench.model.tables import Tables
from loaderbench.system.text import printable

EXIT_REGRESSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name in ("old", "new"):
        parser.add_argument(name, type=Path, help="a results folder, or the folder that holds it")


def run(asked: argparse.Namespace) -> int:
    old, new = _tables(asked.old), _tables(asked.new)
    if not (found := pairs(old, new)):
        raise UserError("the two runs have no dataset, loader and settings in common.")
    regressions = sum(pair.remark.startswith(REGRESSION) for pair in found)
    alone = len(rows_of(old)) + len(rows_of(new)) - 2 * len(found)
    lines = [
        "New rate over old, with 95% intervals.",
        *_by_title(found),
        "\nChanged in the set-up",
        *(f"  {text}" for text in changes(old, new) or ["nothing that is recorded"]),
        f"\nRows compared: {len(found)}. In one run only: {alone}. Regressions: {regressions}.",
    ]
    print(printable("\n".join(lines)))
    return EXIT_REGRESSION if regressions else 0


def _tables(folder: Path) -> Tables:
    for path in (folder / "tables.json", folder / "results/tables.json"):
        if path.is_file():
            return read_record(Tables, path)
    raise UserError(f"'{folder}' holds no finished run: it has no results/tables.json.")


def _by_title(found: Sequence[Pair]) -> Iterator[str]:
    width = max(len(pair.label) for pair in found)
    for title in dict.fromkeys(pair.title for pair in found):
        yield f"\n{title}"
        for pair in found:
            if pair.title != title:
                continue
            shown = wording.times(pair.ratio) if pair.ratio else ""
            yield f"  {pair.label:<{width}}  {shown:<26} {pair.remark}"
