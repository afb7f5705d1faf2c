import subprocess
import sys

from runs import ROOT


def test_a_misspelt_field_fails_mypy(tmp_path):
    (code := tmp_path / "typo.py").write_text(
        "from loaderbench.model.columns import RatedLoader\nrow: RatedLoader\nrow.epoch_secs"
    )
    done = subprocess.run([sys.executable, "-m", "mypy", code], cwd=ROOT, capture_output=True)
    assert b'"RatedLoader" has no attribute "epoch_secs"' in done.stdout
