import sys

import pytest

from loaderbench.errors import UserError
from loaderbench.model.environment import Environment
from loaderbench.workflow.plan.config import load_config
from loaderbench.workflow.plan.plan import Plan
from loaderbench.workflow.plan.users_python import lacking


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "does not exist"),
        ("#!/bin/sh\necho GNU bash, version 5", "is not a Python interpreter"),
        ("plain text", "is not a Python interpreter: Exec format error"),
        ("#!/bin/sh\necho Python 3.9.2", "is Python 3.9, and 3.10 or later is needed"),
        (
            '#!/bin/sh\n[ $1 = --version ] && echo Python 3.12.1 || ! echo "no encodings" >&2',
            "not work: no enc",
        ),
        (
            f'#!/bin/sh\nexec {sys.executable} "$@"',
            "has no torch. Add it with: .* -m pip install torch",
        ),
    ],
)
def test_what_cannot_run_loaders_is_refused_with_the_cause(tmp_path, script, cause):
    if script:
        (tmp_path / "mine").write_text(script)
        (tmp_path / "mine").chmod(0o755)
    with pytest.raises(UserError, match=f"^python: .*{cause}"):
        load_config({"python": "./mine"}, [tmp_path])


def test_a_venv_s_folder_is_answered_with_its_python(tmp_path):
    with pytest.raises(UserError, match=f"Did you mean '{sys.prefix}/bin/python'"):
        load_config({"python": sys.prefix}, [tmp_path])


@pytest.mark.parametrize(
    ("requires", "on_s3", "ending"),
    [
        (["Deep_Lake>=4", "torch>=2.4"], False, None),
        (["deep-lake>=3.9,<4"], False, "'/my env/python' -m pip install 'deep-lake<4,>=3.9'"),
        (["s3fs; extra == 's3'"], False, None),
        (["nvidia-dali-cuda120>=2"], False, None),
        (["s3fs; extra == 's3'", "lance"], True, "install s3fs lance"),
    ],
)
def test_a_missing_library_comes_with_its_pip_command(requires, on_s3, ending):
    env = Environment(
        python="/my env/python", versions={"deep-lake": "4.7", "torch": "2.5.0a0+git1"}
    )
    env.versions["nvidia-dali-cuda130"] = "2.4"
    reason = lacking(env, requires, on_s3)
    assert reason.endswith(ending) if ending else reason is None


def test_the_tuner_and_the_study_show_what_they_had_to_leave_out(monkeypatch):
    versions = dict.fromkeys(("numpy", "pillow", "torch", "torchvision"), "9")
    monkeypatch.setattr(
        "loaderbench.workflow.plan.config.describe_python",
        lambda *_: Environment(versions=versions),
    )
    plan = Plan(load_config({"python": "current", "run": ["tune", "ingestion"]}, []))
    assert {each.loader for each in plan.readers} == {"pytorch"}
    assert sorted(row.loader for row in plan.rows) == [
        "deeplake3",
        "deeplake4",
        "ffcv",
        "squirrel",
        "webdataset",
    ]
    assert [each.format for each in plan.writes if not each.declined] == ["files"]
