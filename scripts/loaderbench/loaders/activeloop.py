"""Imports Hub or Deep Lake 3 so that it reports nothing, and writes nothing into HOME.

On import, both store a consent in HOME, report on the machine, and ask for their newest version.
They take both settings from files, and an unreadable file means no to both.
"""

import copyreg
import os
import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from typing import Any


def import_quietly(name: str) -> Any:
    if name in sys.modules or not (package := find_spec(name)):
        library = import_module(name)
        import_module(f"{name}.util.bugout_reporter").REPORTING_CONFIG_FILE_PATH = os.devnull  # type: ignore[attr-defined]
        return library
    # Importing the settings in the usual way would run the package's __init__ first.
    path = os.path.join(os.path.dirname(package.origin or ""), "client", "config.py")
    spec: Any = spec_from_file_location(f"{name}.client.config", path)
    settings: Any = module_from_spec(spec)
    spec.loader.exec_module(settings)
    settings.REPORTING_CONFIG_FILE_PATH = settings.HUB_PYPI_VERSION_PATH = os.devnull
    sys.modules[spec.name] = settings
    library = import_module(name)
    library.client.config = settings
    return library


def torch_dataset_of(name: str) -> Any:
    """The library's TorchDataset. A worker that unpickles one imports the library quietly first."""
    import_quietly(name)
    kind = import_module(f"{name}.integrations.pytorch.dataset").TorchDataset
    copyreg.pickle(kind, lambda dataset: (_new_torch_dataset, (name,), vars(dataset)))
    return kind


def _new_torch_dataset(name: str) -> Any:
    return object.__new__(torch_dataset_of(name))
