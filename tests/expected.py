"""What the shared suites expect of one loader, from tests/loaders/NAME.yaml if there is one."""

from dataclasses import dataclass, field
from pathlib import Path

import yaml


@dataclass
class Expected:
    # Whether every case runs in CI too. The other loaders share their pipelines with this one's.
    reference: bool = False
    # The library's own operators decode and transform, so it takes no Python function.
    own_operators: bool = False
    refusals: dict[str, str] = field(default_factory=dict)  # words of the reason, by case
    remarks: dict[str, str] = field(default_factory=dict)  # words of one, by "recipe/case"
    drops_the_rest: bool = False  # when the samples do not divide by the ranks
    pickles_its_own_way: bool = False  # so CI runs its export with spawned workers
    resumes_on_ranks: bool = False  # whether that is tested, since it has code of its own there


def expected(loader):
    path = Path(__file__).with_name("loaders") / f"{loader}.yaml"
    return Expected(**yaml.safe_load(path.read_text())) if path.exists() else Expected()
