import platform

import pytest

from loaderbench.errors import UserError
from loaderbench.system.platforms import check_platform


@pytest.mark.parametrize(
    ("question", "answer", "cause"),
    [
        ("system", "Darwin", "Linux only"),
        ("machine", "riscv64", "riscv64"),
        ("libc_ver", ("", ""), "glibc"),
    ],
)
def test_an_unsupported_platform_is_named(monkeypatch, question, answer, cause):
    check_platform()
    monkeypatch.setattr(platform, question, lambda: answer)
    with pytest.raises(UserError, match=cause):
        check_platform()
