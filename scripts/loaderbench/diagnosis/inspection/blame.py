"""Tells the user's frames in a traceback from ours."""

import re
import sysconfig
import traceback
from functools import cache

from loaderbench import PACKAGE, ROOT

_FRAME = re.compile(r'File "([^"]+)", line (\d+),? in (.+)')
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


def users_traceback(error: BaseException) -> str:
    """Formats a traceback without our own frames and those of the import system."""
    text = "".join(traceback.format_exception(error))  # with a worker's own in its message
    return re.sub(
        rf'(?m)^  File "({re.escape(str(PACKAGE))}|<frozen).*\n(    .*\n)*', "", text
    ).strip()


def is_our_error(error: BaseException) -> bool:
    """Whether our code raised. It goes by the text, which alone has a worker's frames."""
    text = "".join(traceback.format_exception(error, chain=False))
    files = [file for file, _line, _name in _FRAME.findall(text) if not _only_passes_on(file)]
    return not files or files[-1].startswith(str(PACKAGE))


def is_ours(file: str) -> bool:
    return file.startswith((str(PACKAGE), str(ROOT / "scripts")))


@cache
def is_users(file: str) -> bool:
    """Whether a source file belongs to neither Python, an installed package nor loaderbench."""
    return not (_only_passes_on(file) or "-packages/" in file or is_ours(file))


def _only_passes_on(file: str) -> bool:
    is_standard = file.startswith((_STANDARD_LIBRARY, "<")) and "-packages/" not in file
    return is_standard or "-packages/torch/" in file
