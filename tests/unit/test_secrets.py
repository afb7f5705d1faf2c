"""What a report shows of a command, and what is taken out of a job's output."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaderbench.system.secrets import secrets_of, shown_command, without_secrets


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("sh -m pkg.train --epochs 90 --lr=1e-4 --amp true --data / -j 8", None),
        ("env CUDA_VISIBLE_DEVICES=0,1 sh launch --max_tokens 512", None),
        ("env A=b sh --db x://n:p@h", "env A=[hidden] sh --db [hidden]"),
        (
            "sh --pin 1234 --token -abc --id 12345678",
            "sh --pin [hidden] --token [hidden] --id [hidden]",
        ),
        ("sh -psesame word +db.user=ann", "sh -p[hidden] [hidden] +db.user=[hidden]"),
        ("sh -c 'KEY=1 python x.py' c2VjcmV0MQ==", "sh -c KEY=[hidden] [hidden]"),
    ],
)
def test_only_plainly_harmless_values_are_shown(command, shown):
    assert shown_command(shlex.split(command)).text == (shown or command)


@given(
    st.text("abcXYZ019_+/=@:\\'", min_size=3, max_size=20).map("q7{}Z".format),
    st.sampled_from(["--any {}", "--any={}", "ANY={}", "-x {}", "--url x://n:{}@h/p"]),
)
def test_a_value_reaches_neither_the_page_nor_the_log(secret, form):
    command = ["sh", *(each.format(secret) for each in form.split())]
    output = without_secrets(f"{command} {command[-1]}", secrets_of(command, {}))
    assert secret not in shown_command(command).text + output


def test_a_short_value_leaves_file_names_and_other_words_alone():
    secrets = secrets_of(["sh", "--split", "val"], {"HF_TOKEN": "hf_abcdefgh"})
    cleaned = without_secrets("val.py: value 'val', hf_abcdefgh", secrets)
    assert cleaned == "val.py: value '[secret]', [secret]"
