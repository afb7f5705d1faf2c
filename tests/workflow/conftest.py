import json
from pathlib import Path

import pytest

from buckets import users_bucket
from images import class_files, encoded, photo, write_files
from runs import PLUGIN, Part, Study, copy_of_the_workflow


@pytest.fixture(scope="session")
def env_programs(tmp_path_factory):
    """Gives an env's bin folder, building the env if need be."""
    study = Study(tmp_path_factory.mktemp("envs"), {"plugins": [str(PLUGIN)]})

    def programs(name):
        study.run(record := f"results/envs/{name}.json")
        return Path(json.loads((study.folder / record).read_text())["prefix"], "bin")

    return programs


@pytest.fixture(scope="session")
def bucket(tmp_path_factory, env_programs):
    with users_bucket(
        tmp_path_factory.mktemp("minio"), env_programs("harness") / "minio"
    ) as running:
        yield running


@pytest.fixture(scope="session")
def common(request, tmp_path_factory):
    """One run for all the chosen test files that have a `study_part(folder)`, which gives a config.

    Each run starts Snakemake, imports torch and writes a report, so sharing one saves minutes.
    """
    base = tmp_path_factory.mktemp("common")
    study, parts = Study(base / "it's a {folder} #1", {"plugins": [str(PLUGIN)]}), {}
    for module in dict.fromkeys(item.module for item in request.session.items):
        if hasattr(module, "study_part"):
            (folder := base / module.__name__).mkdir()
            config = module.study_part(folder)
            defaults = config.pop("defaults", {})
            config["experiments"] = {n: defaults | e for n, e in config["experiments"].items()}
            for section, entries in config.items():
                assert not entries.keys() & study.config.setdefault(section, {}).keys()
                study.config[section] |= entries
            parts[module] = Part(study, folder, config)
    study.first_output = study.run()
    return parts


@pytest.fixture(scope="module")
def study(request, common):
    return common[request.module]


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A fresh copy of the workflow, after a run of every loader on disk and on MinIO."""
    base = tmp_path_factory.mktemp("tiny")
    checkout = copy_of_the_workflow(base / "checkout")
    files = class_files(41, mixed_sizes=True) | {
        "cat/grey.jpg": encoded(photo(50).convert("L")),
        "dog/progressive.jpg": encoded(photo(51), progressive=True),
    }
    config = {
        "datasets": {"photos": {"source": str(write_files(base / "my photos", files))}},
        "experiments": {
            "tiny": {
                "datasets": ["photos"],
                "storages": ["local", "minio"],
                "batch_size": [8],
                "repetitions": 1,
            }
        },
    }
    study = Study(base / "it's a {folder} #1", config, checkout)
    study.first_output = study.run()
    return study
