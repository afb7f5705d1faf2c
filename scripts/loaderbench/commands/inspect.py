"""`loaderbench inspect`: what is made of a source, and a page with a dozen of its samples."""

import argparse
from pathlib import Path

from loaderbench.analysis.report.environment import templates
from loaderbench.commands.options import (
    add_config_options,
    add_source_options,
    config_from,
    source_from,
)
from loaderbench.errors import UserError
from loaderbench.model.datasets import Manifest
from loaderbench.model.ownership import refuse_foreign
from loaderbench.model.paths import MANIFEST, RESULTS, RESULTS_MARKER
from loaderbench.model.records import read_record
from loaderbench.sources.in_place.index import open_dataset
from loaderbench.sources.prepare import prepare_dataset
from loaderbench.sources.sheet import SAMPLES, sheet_of
from loaderbench.system.files import write_text
from loaderbench.system.limits import usable_cores
from loaderbench.system.scratch import scratch_folder
from loaderbench.workflow.plan.catalogue import Catalogue

PAGE = RESULTS / "inspect.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_options(parser)
    add_config_options(parser, "such as seed=1, for other samples")
    parser.add_argument(
        "--directory", "-d", type=Path, default=Path(), help="write results/ under this"
    )


def run(asked: argparse.Namespace) -> int:
    refuse_foreign([page := asked.directory / PAGE])
    config = config_from(asked)
    spec = source_from(asked, config, Catalogue([]), samples=SAMPLES)
    with scratch_folder() as folder:
        try:
            prepare_dataset(spec, min(4, usable_cores()), Path(folder, MANIFEST))
        except UserError as error:
            raise UserError(str(error).removeprefix(f"datasets.{spec.name}: ")) from error
        dataset = read_record(Manifest, Path(folder, MANIFEST))
        sheet = sheet_of(open_dataset(Path(folder)), dataset)
    dataset.name = asked.source
    try:
        write_text(
            page, templates().get_template("inspect.html").render(dataset=dataset, sheet=sheet)
        )
        (page.parent / RESULTS_MARKER).touch()
    except OSError as error:
        raise UserError(f"cannot write {page}: {error.strerror}.") from error
    print(dataset.as_text(dataset.name))
    print(f"{page} shows {len(sheet)} samples with their targets.")
    return 0
