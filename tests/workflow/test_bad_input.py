import pytest

from runs import Study


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (
            {"experiments": {"a": {"datasets": ["random"], "worker": [1]}}},
            ["a.worker", "'workers'"],
        ),
        ({"defaults": {"loaders": ["webdatset"]}}, ["loaders", "'webdataset'"]),
        ({"datasets": {"random": {"samples": 20_000_000}}}, ["needs about", "GB more", "free"]),
        ({"data": "no/such/folder"}, ["data:", "does not exist"]),
        ({"datasets": {"random": {"samples": 0}}}, ["random.samples", "least valid value is 1"]),
    ],
)
def test_it_is_refused_in_a_line_before_any_env_is_built(tmp_path, config, words):
    study = Study(tmp_path, config)
    output = study.run("--conda-prefix", str(tmp_path / "envs"), succeeds=False)
    (message,) = [line for line in output.splitlines() if "profile" not in line]
    assert all(word in message for word in words), message
    assert not list(tmp_path.glob("envs/*"))
    assert not study.results.exists()
