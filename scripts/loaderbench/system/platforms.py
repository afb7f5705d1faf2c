"""Where loaderbench can run."""

import platform

from loaderbench.errors import UserError

ARCHITECTURES = ("x86_64", "aarch64")


def check_platform() -> None:
    if (system := platform.system()) != "Linux":
        raise UserError(f"it runs on Linux only, and this is {system}. Use a VM, or WSL 2.")
    if (machine := platform.machine()) not in ARCHITECTURES:
        raise UserError(f"conda-forge has no torch for {machine}. Use an x86-64 machine.")
    if platform.libc_ver()[0] != "glibc":
        raise UserError("conda-forge's packages need glibc, which Alpine and its kin lack.")
