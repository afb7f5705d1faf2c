"""What an export records of the trial that it comes from."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from loaderbench_runtime.decoding import Tokenization
from loaderbench_runtime.location import Location
from loaderbench_runtime.spec import LoadSpec


@dataclass(kw_only=True)
class Measured:
    modules: Path  # the folder with the code that was measured
    adapter: str  # the name of its module, which is imported only once telemetry is settled
    telemetry: str  # what its library sends, if that cannot be turned off
    format: str
    convert_command: str
    keeps: list[str]  # these three are of the adapter's declaration
    resumes_with_other: list[str]
    reuses_buffers: bool
    refuses: dict[str, str]  # why, for any of "ranks", "groups", "buckets" and "other transforms"
    location: Location
    spec: LoadSpec
    classes: list[str]
    selected: int  # the samples that pass the spec's class filter
    short_side: int | None
    is_subset: bool
    is_synthetic: bool
    tokenization: Tokenization | None
    in_place: list[str]  # what it can read where it lies: "images" for single files, or "shards"
    suffixes: list[str]  # of the files that are samples
    index: str = ""  # the file with the measured samples' extents, for batches by length

    def import_adapter(self) -> Any:
        """Another export, or an installed copy, may have been imported under our names."""
        for file in sorted(self.modules.rglob("*.py"), key=lambda each: len(each.parts)):
            package = file.parent.relative_to(self.modules).parts
            if package[0] == "loaderbench_runtime":  # some of its folders need other libraries
                package = package[:1]
            home, folders = (
                self.modules.joinpath(*package),
                import_module(".".join(package)).__path__,
            )
            if str(home) not in folders:
                folders.append(str(home))
            used = next(filter(Path.exists, (Path(e, file.relative_to(home)) for e in folders)))
            if file.name != "__init__.py" and used.read_bytes() != file.read_bytes():
                raise ImportError(
                    f"This loader was measured with {file}, but {used} differs and was imported "
                    "first. Import this loader before that, or export all loaders anew."
                )
        return import_module(self.adapter)
