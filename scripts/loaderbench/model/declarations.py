"""What the YAML file beside an adapter or a writer declares; see docs/adding-a-loader.md."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(kw_only=True)
class Declaration:
    env: str
    package: str = ""
    requires: list[str] = field(default_factory=list)  # of the user's Python, as pip takes them
    # Aggregation adds these from the records.
    versions: dict[str, str] = field(default_factory=dict)
    code: str = ""
    isolation: str = "sealed"


@dataclass(kw_only=True)
class FormatDeclaration(Declaration):
    description: str = ""
    file_per_sample: bool = False


@dataclass
class Refusal:
    when: dict[str, object]
    reason: str


@dataclass(kw_only=True)
class LoaderDeclaration(Declaration):
    format: str
    recipes: dict[str, str]
    workers: str = ""
    shuffle: str = ""
    unrepeatable: str = ""
    sharding: str = ""
    filtering: str = ""
    reuses_buffers: str = ""
    compiles: bool = False
    knobs: dict[str, dict[str, list[int]]] = field(default_factory=dict)
    unsupported: list[Refusal] = field(default_factory=list)

    def knobs_of(self, recipe: str) -> dict[str, list[int]]:
        """Each with the values that the tuner tries; the first is the default."""
        return dict(sorted(self.knobs.get(recipe, {}).items()))

    def declines(self, case: Mapping[str, object]) -> str | None:
        for rule in self.unsupported:
            if all(case.get(key) == value for key, value in rule.when.items()):
                return rule.reason
        return None
