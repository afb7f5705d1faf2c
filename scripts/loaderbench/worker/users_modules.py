"""Tells the runner of each module that comes from neither loaderbench nor an installed package.

Reading a plugin's source cannot find them all, since it may change sys.path or import by name.
"""

import os
import site
import sysconfig
from importlib.machinery import SourceFileLoader
from typing import Any

from loaderbench.model.locations import PACKAGE
from loaderbench.model.protocol import Event
from loaderbench.model.records import file_digest
from loaderbench.worker.channel import Channel

_get_code = SourceFileLoader.get_code


def report_users_modules(channel: Channel) -> None:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    folders += [str(PACKAGE), os.environ["HOME"], os.environ["TMPDIR"]]
    not_users = tuple(f"{os.path.realpath(folder)}/" for folder in folders)

    def get_code(self: Any, fullname: str) -> Any:
        if not os.path.realpath(self.path).startswith(not_users):
            channel.send(Event(imported=(os.path.abspath(self.path), file_digest(self.path))))
        return _get_code(self, fullname)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign]
