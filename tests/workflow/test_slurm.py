"""A study and a conversion on a real Slurm."""

import re

from images import class_files, contents, write_files
from runs import Study, thorough
from slurm import CORES, needs_slurm, run_on_slurm

pytestmark = [needs_slurm, thorough]


def test_a_study_runs_on_slurm_with_a_node_for_each_job(tmp_path):
    experiment = {"datasets": ["random"], "loaders": ["pytorch"], "storages": ["minio"]}
    config = {
        "datasets": {"random": {"samples": 64}},
        "experiments": {"mine": experiment | {"repetitions": 2, "references": False}},
    }
    study = Study(tmp_path, config)
    study.run("--conda-create-envs-only")
    log = run_on_slurm(tmp_path, "--configfile", "study.yaml")

    assert (study.row()["status"], study.row()["repetitions"]) == ("ok", "2")
    jobs = re.findall(r"StartTime=(\S+) EndTime=(\S+) .*ProcCnt=(\d+)", log)
    assert len(jobs) > 5
    assert {cores for _start, _end, cores in jobs} == {str(CORES)}  # those that ask for one too
    assert set(re.findall(r"mem=(\w+)", log)) == {"4000M"}


def test_a_conversion_gives_the_same_files_as_without_it(tmp_path):
    write_files(tmp_path / "in", class_files(40))
    Study(tmp_path, {}).run("convert", "in", "here", "--format", "tar")
    log = run_on_slurm(tmp_path, "convert", "in", "there", "--format", "tar")
    assert log.count("JobState=COMPLETED") == 2 * CORES
    here, there = (contents(tmp_path / name) for name in ("here", "there"))
    assert here.keys() == there.keys()
    assert {name for name in here if here[name] != there[name]} <= {"conversion.json"}
