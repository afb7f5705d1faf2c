"""Tells the runner of each module that comes from neither loaderbench nor an installed package.

Reading a plugin's source cannot find them all, since it may change sys.path or import by name.
"""

import os
import site
import sysconfig
from collections.abc import Callable
from importlib.machinery import ExtensionFileLoader, SourceFileLoader
from typing import Any

from loaderbench import PACKAGE, RUNTIME
from loaderbench.model.environment import OVERLAY_VARIABLE
from loaderbench.model.protocol import Event
from loaderbench.model.records import file_digest

# What each kind of module passes through before any of it can fail.
_STEPS = {
    (kind, name): getattr(kind, name)
    for kind, name in ((SourceFileLoader, "get_code"), (ExtensionFileLoader, "create_module"))
}


def report_users_modules(report: Callable[[Event], None]) -> None:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    folders += [
        str(PACKAGE),
        str(RUNTIME),
        *filter(None, map(os.environ.get, ("HOME", "TMPDIR", OVERLAY_VARIABLE))),
    ]
    not_users = tuple(f"{os.path.realpath(folder)}/" for folder in folders)

    def reporting(step: Any) -> Any:
        def report_first(self: Any, module: Any) -> Any:
            path = os.path.realpath(self.path)
            # A venv may be layered over other installations by a .pth file.
            is_installed = "/site-packages/" in path or "/dist-packages/" in path
            if not is_installed and not path.startswith(not_users):
                report(Event(imported=(os.path.abspath(self.path), file_digest(self.path))))
            return step(self, module)

        return report_first

    for (kind, name), step in _STEPS.items():
        setattr(kind, name, reporting(step))
