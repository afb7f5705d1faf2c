"""Every option that the report or the terminal advises, typed as it is printed."""

import re
import shlex

import pytest

from images import class_files, write_files
from loaderbench.analysis import cautions
from loaderbench.analysis.advice import Answer
from loaderbench.analysis.report import environment
from loaderbench.model.settings import NO_CONSUMER
from rows import loader_row, tables_with
from runs import THOROUGH, Study

OPTION = re.compile(r"`(--[^`]+)`|<code>(--[^<]+)</code>")


def advised_options():
    """From every caution, from answers that are open in each way, and from the pages."""
    row = loader_row(dataset="photos", experiment="mine", samples=16, consumer=NO_CONSUMER)
    remedies = (text for _, text in cautions._TRIAL_CHECKS + cautions._WRITE_CHECKS)
    texts = [each.format_map(cautions._settings_for(row)) for each in remedies]
    waiting = loader_row(100, loader="pytorch", busy_share=0.1)
    answer = Answer([loader_row(900, bottleneck="latency"), waiting], tables_with())
    texts += [answer.gain(), answer.standing(), *answer.remarks()]
    pages = environment.templates()
    texts += [pages.loader.get_source(pages, name)[0] for name in pages.list_templates()]
    return sorted({"".join(found) for text in texts for found in OPTION.findall(text)})


def test_the_options_are_found():
    assert {"--config budget_s=300", "--config workers=8,32", "--forceall"} < set(advised_options())


@pytest.mark.parametrize("option", advised_options())
def test_an_advised_option_is_taken(option, tmp_path, env_programs):
    photos = write_files(tmp_path / "photos", class_files(24))
    mine = {"datasets": ["photos"], "loaders": ["pytorch"], "repetitions": 1, "references": False}
    config = {"datasets": {"photos": {"source": str(photos)}}, "experiments": {"mine": mine}}
    study = Study(tmp_path, config)
    if "python=current" in option:
        study.variables["LOADERBENCH_CURRENT_PYTHON"] = str(env_programs("pytorch") / "python")
    typed = shlex.split(option.replace("PATH", str(photos)).replace("FOLDER", str(tmp_path)))
    if not THOROUGH:
        assert "rule trial:" in study.run("-n", *typed)
        return
    study.run(*typed)
    assert {row["status"] for row in study.table("summary")} == {"ok"}
