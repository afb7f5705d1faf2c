"""The code beside an exported loader: whole files, as they are and under their own names."""

from pathlib import Path

from loaderbench import PACKAGE, RUNTIME
from loaderbench.model.code import imported_libraries, source_files


class Modules:
    """All of the runtime, and the adapter with the modules that it imports."""

    def __init__(self, adapter: Path, plugin: str | None, medium: str) -> None:
        self.paths = source_files(adapter, plugin=plugin, medium=medium)
        self._roots = [PACKAGE, *([Path(plugin)] if plugin else [])]
        self._medium = medium

    def libraries(self) -> set[str]:
        """The top names of what the work on this medium imports."""
        of_the_medium = source_files(*(RUNTIME / self._medium).glob("*.py"))
        shared = [*RUNTIME.glob("*.py"), *RUNTIME.glob("training/*.py")]
        return imported_libraries([*of_the_medium, *shared, *filter(self._is_copied, self.paths)])

    def _is_copied(self, path: Path) -> bool:
        is_inside = any(path.is_relative_to(root) for root in self._roots)
        return is_inside and path != PACKAGE / "__init__.py"  # which looks for the workflow

    def texts(self) -> dict[str, str]:
        """By their paths. A plugin's file takes the place of ours."""
        files = {path.relative_to(RUNTIME.parent): path for path in RUNTIME.rglob("*.py")}
        for root in self._roots:
            inside = (e for e in self.paths if e.is_relative_to(root) and self._is_copied(e))
            files |= {PACKAGE.name / path.relative_to(root): path for path in inside}
        packages = {f"{folder}/__init__.py": "" for name in files for folder in name.parents[:-1]}
        return packages | {str(name): path.read_text("utf-8") for name, path in files.items()}
