"""Python imports this at its start in a job under `watch` or `check`, through PYTHONPATH.

It waits until the job imports torch, and must start in any Python 3 that the job may run.
"""

import importlib
import importlib.util
import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))


class _AfterTorch:
    """A finder of modules that only adds a step to the import of torch."""

    def __init__(self) -> None:
        self._is_looking = False

    def find_spec(self, name: str, *_where: object) -> object:
        if name != "torch" or self._is_looking:
            return None
        self._is_looking = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_looking = False
        if spec and spec.loader:
            loader, execute = spec.loader, spec.loader.exec_module

            def execute_and_attach(module: object) -> None:
                del loader.exec_module
                execute(module)  # type: ignore[arg-type]
                _attach()

            loader.exec_module = execute_and_attach  # type: ignore[method-assign]
        return spec


def _attach() -> None:
    scripts = os.path.dirname(_HERE)
    sys.path.insert(0, scripts)
    try:
        if sys.version_info < (3, 10):  # noqa: UP036
            raise RuntimeError("it needs Python 3.10 or later")
        from loaderbench.diagnosis.entry import enter

        enter()
    except Exception as error:
        print(f"loaderbench cannot attach to this process: {error!r}", file=sys.stderr)
    finally:  # it stays for workers that are spawned, behind all of the job's own folders
        sys.path.remove(scripts)
        sys.path.append(scripts)


def _run_users_sitecustomize() -> None:
    sys.path[:] = [each for each in sys.path if each != _HERE]
    ours = sys.modules.pop(__name__)
    try:
        if importlib.util.find_spec(__name__):
            importlib.import_module(__name__)
    finally:
        sys.modules.setdefault(__name__, ours)


sys.meta_path.insert(0, _AfterTorch())  # type: ignore[arg-type]
_run_users_sitecustomize()
