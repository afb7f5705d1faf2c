"""Sets variables for a library that takes a setting only from the environment."""

import os

from loaderbench.loaders.contract import LoadSpec, Unsupported


def require_variable(name: str, value: object, spec: LoadSpec) -> None:
    """The environment of a user's program is theirs, so there it must be set already."""
    if not spec.exported:
        os.environ[name] = str(value)
    elif os.environ.get(name, "").rstrip("/") != str(value).rstrip("/"):
        raise Unsupported(f"this library reads its settings from variables. Set {name}={value}")
