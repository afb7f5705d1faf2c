"""Keeps the values in a user's command and variables out of pages, tables and logs.

No name tells a secret for sure, so a value is shown only if it is plainly harmless.
"""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

HIDDEN, SECRET = "[hidden]", "[secret]"
_SECRET_NAME = re.compile(
    r"secret|passw|passphrase|credential|(token|key|auth|pass|pwd|pin|dsn)(?![a-z])", re.IGNORECASE
)
_HARMLESS = re.compile(
    r"[-+]?\d{0,6}(\.\d{1,8})?(e-?\d{1,2})?|true|false|none|auto|cpu|cuda(:\d)?|\d(,\d)+", re.I
)
_NAMED = re.compile(r"([-+~]{0,2}[A-Za-z_][\w.-]{0,60}=)(?!=)(.+)", re.DOTALL)
_SETTING = re.compile(r"[-+~a-z_.]+=|[A-Z_]+=")  # after an option, other words may be its value
_OPTION = re.compile(r"--([A-Za-z][\w.-]{0,60})?|-[A-Za-z]|-lr")
_VERBS = ("launch", "run", "exec", "fit", "train")
_IN_URL = re.compile(r"(?<=://)[^/\s:@]*:[^/\s]+(?=@)")
_PIECES = re.compile(r"""[^\s'"=:@&,;?/(){}\[\]]+""")
_SHORTEST, _UNMISTAKABLE = 3, 8


class ShownCommand(NamedTuple):
    text: str
    hidden: list[str]


def shown_command(command: Sequence[str]) -> ShownCommand:
    words, hidden, before = [], [], ""
    for place, word in enumerate(command):
        name, value = before, word
        is_secret = _SECRET_NAME.search(before) and not word.startswith("--")
        named = None if is_secret else _NAMED.fullmatch(word)
        if named and (not before or word[0] == "-" or _SETTING.fullmatch(named[1])):
            name, value = named.groups()
        elif _OPTION.fullmatch(word):
            value = ""
        elif re.match(r"-[A-Za-z]", word) and not is_secret:  # as in -pVALUE
            name, value = word[:2], word[2:]
        if not value or _is_harmless(name, value) or not (place or named):
            words.append(shlex.quote(word))
        else:
            words.append(word.removesuffix(value) + HIDDEN)
            hidden.append(value)
        before = "" if value else word
    return ShownCommand(" ".join(words), hidden)


def _is_harmless(name: str, value: str) -> bool:
    """A small number, a switch, a file that is there, or what is to be run."""
    if _SECRET_NAME.search(name):
        return False
    if name == "-m":
        return all(map(str.isidentifier, value.split(".")))
    is_run = not name and (value in _VERBS or shutil.which(value))
    return bool(is_run or _HARMLESS.fullmatch(value) or os.path.exists(value))


def secrets_of(command: Sequence[str], variables: Mapping[str, str]) -> list[str]:
    """The texts to remove from a job's output, which may repeat its arguments or a part of one."""
    values = shown_command(command).hidden
    for name, value in variables.items():
        if _SECRET_NAME.search(name) and len(value) >= _UNMISTAKABLE and not os.path.exists(value):
            values.append(value)
    pieces = [e for value in values for e in _PIECES.findall(value) if len(e) >= _UNMISTAKABLE]
    logins = (each for value in (*values, *variables.values()) for each in _IN_URL.findall(value))
    pieces += [each.partition(":")[2] for each in logins]
    return [*values, *(repr(each)[1:-1] for each in values), *pieces]


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    text = _IN_URL.sub(SECRET, text)
    for secret in sorted(set(secrets), key=len, reverse=True):
        if len(secret) >= _UNMISTAKABLE:
            text = text.replace(secret, SECRET)
        elif len(secret) >= _SHORTEST:  # only as a whole word, and not as `train` in train.py
            text = re.sub(rf"(?<![\w/[]){re.escape(secret)}(?![\w/]|\.\w)", SECRET, text)
    return text
