"""A module for each fault. `watch` and `check` run them all, on what was recorded.

A module's `detect(loader, job)` yields its findings about one loader.
"""

from dataclasses import replace
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

from loaderbench.diagnosis.evidence.loaders import Job
from loaderbench.diagnosis.findings import Finding


@cache
def detectors() -> dict[str, ModuleType]:
    return {
        each.name: import_module(f"{__name__}.{each.name}")
        for each in iter_modules(__path__)
        if not each.ispkg
    }


def findings_of(job: Job) -> list[Finding]:
    return [
        replace(finding, loader=loader.name, detector=name)
        for loader in job.loaders
        for name, module in detectors().items()
        for finding in module.detect(loader, job)
    ]
