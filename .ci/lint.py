"""Runs every static check, and fails if any did."""

import subprocess
import sys

CHECKS = [
    ["-m", "ruff", "check", "--output-format", "concise"],
    ["-m", "ruff", "format", "--check"],
    ["-m", "mypy"],
    ["-c", "from importlinter.cli import lint_imports_command as lint; lint()"],
    ["-m", "snakefmt", "--check", "Snakefile", "rules"],
    ["-m", "snakemake", "--lint"],
    ["docs/build.py", "--check"],
]

if __name__ == "__main__":
    failed = [
        " ".join(check[:2])
        for check in CHECKS
        if subprocess.run([sys.executable, *check]).returncode
    ]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
