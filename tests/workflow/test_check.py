"""`check` on loaders as users write them. test_manual.py takes it through a real script."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from images import photo
from loaderbench.diagnosis.check_page import status_of
from loaderbench.diagnosis.evidence.observer import Observer
from loaderbench.diagnosis.examination import KNOWS_OF_RANKS
from loaderbench.diagnosis.verdicts import verdicts_of
from runs import OUR_PACKAGES, ROOT, thorough

IN_ENV = Path(__file__).with_name("in_env")
FAULTS = {
    "workers_repeat": "Every worker repeats the whole stream",
    "workers_repeat_a_long_noisy_stream": "Every worker repeats the whole stream",
    "workers_repeat_in_orders_of_their_own": "Every worker repeats the whole stream",
    "workers_repeat_a_long_stream_behind_a_wrapper": "Every worker repeats the whole stream",
    "workers_share_a_generator": "Every worker draws the same random numbers from `dataset.rng`",
    "workers_share_a_hidden_generator": "Every worker draws the same random numbers",
    "epochs_replay_their_numbers": "Every epoch draws the same random numbers from `np.random`",
    "samples_reseed": "The dataset seeds `random` for each sample",
    "workers_share_a_file": "The workers share the position in the open file",
    "wrong_length": "len(loader) is 30, but an epoch has 20 batches",
    "empty_after_the_first_epoch": "Every epoch after the first is empty",
    "ranks_repeat": "Every rank gets the whole dataset",
    "ranks_overlap": "of the same samples, and so miss others",
    "ranks_are_unequal": "unequal numbers of batches (3, 2)",
    "cycled": "itertools.cycle keeps the first epoch",
    "changed_in_place": "changes the stored data in place",
    "persistent_workers_miss_the_epoch": "set_epoch never reaches the persistent workers",
    "labels_are_masked": "All labels are masked",
    "memory_grows": "The memory of a worker keeps growing",
}
SOUND = {  # with the size of a batch
    "sound_shuffled": 10,
    "sound_validation": 10,
    "sound_validation_that_draws_for_a_step_which_always_comes": 10,
    "sound_without_workers": 8,
    "sound_with_a_single_draw": 10,
    "sound_with_duplicates": 10,
    "sound_long_stream_with_duplicates": 10,
    "sound_distributed": 10,
    "sound_own_generator": 10,
    "sound_generator_of_dicts": 5,
    "sound_detection": 2,
    "sound_endless_sampling": 10,
    "sound_large_photos": 10,
    "sound_memory_with_a_bounded_cache": 10,
}


@pytest.fixture(scope="module")
def found(env_programs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    photo(0, (2000, 1500)).save(folder / "photo.jpg")
    command = [env_programs("pytorch") / "python", IN_ENV / "check_cases.py"]
    variables, verdicts = {"PYTHONPATH": OUR_PACKAGES, "OMP_NUM_THREADS": "1"}, {}
    with subprocess.Popen(
        command, env=variables, cwd=folder, stdin=subprocess.PIPE, text=True
    ) as cases:
        for name in (*FAULTS, *SOUND):
            (journals := folder / name / "journals").mkdir(parents=True)
            observer = Observer(journals)
            print(name, file=cases.stdin, flush=True)
            while not (folder / name / "done").exists():
                assert cases.poll() is None
                time.sleep(0.05)
                observer.update()
            observer.update()
            knows_of_ranks = (folder / name / KNOWS_OF_RANKS).exists()
            (verdicts[name],) = verdicts_of(observer, [], "", not knows_of_ranks)
    return verdicts


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_found_and_no_other(found, name):
    assert [FAULTS[name] in each.text for each in found[name].faults] == [True], found[name]


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_loader_has_no_fault_and_its_samples_are_counted(found, name):
    assert (found[name].faults, found[name].progress.speed.batch_size) == ([], SOUND[name])
    assert status_of(found[name], 120) == ("ok", "")


def test_set_epoch_gets_a_reminder_only_where_the_order_needs_it(found):
    reminded = {n for n in SOUND if any("sampler.set_epoch" in e.cure for e in found[n].findings)}
    assert reminded == {"sound_distributed"}


def test_decoding_is_seen_though_the_main_process_never_opened_an_image(found):
    ((place, _seconds),) = found["sound_large_photos"].timed.first.seconds_by_place.most_common(1)
    assert (place.work, place.call) == ("decoding", "PIL's ImageFile.load")


def test_checked_says_what_was_not_proved(found):
    long, plain = found["sound_long_stream_with_duplicates"], found["sound_generator_of_dicts"]
    assert "not ranks: their epochs did not end" in long.progress.checked
    assert "not random numbers: it has no DataLoader" in plain.progress.checked


def test_an_argument_is_advised_only_if_the_data_stays_the_same_under_it(env_programs):
    command = [env_programs("pytorch") / "python", IN_ENV / "advice_cases.py"]
    objections = json.loads(subprocess.check_output(command, env={"PYTHONPATH": OUR_PACKAGES}))
    advised = {name for name, objection in objections.items() if not objection}
    assert advised == {name for name in objections if name.startswith("harmless")}, objections
    assert not any("failed" in each for each in objections.values()), objections


@pytest.fixture
def check(env_programs, tmp_path):
    shutil.copy(IN_ENV / "pipelines.py", tmp_path)

    def run(function, *arguments, **variables):
        python = f"python={env_programs('pytorch')}/python"
        command = [sys.executable, "-E", ROOT / "scripts/launch.py", "check", function]
        done = subprocess.run(
            [*command, *arguments, "--config", python],
            cwd=tmp_path,
            env={name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
            | variables,
            capture_output=True,
            text=True,
        )
        return done.returncode, done.stdout + done.stderr

    return run


def row_in(folder):
    (row,) = csv.DictReader((folder / "results/check/summary.csv").open())
    return row


def test_it_runs_in_the_user_s_folder_with_their_variables_and_keeps_no_secret(check, tmp_path):
    (tmp_path / "here.txt").touch()
    code, output = check(
        "pipelines.py:needs_its_surroundings", "--ranks", "1", MY_SECRET="hush-hush"
    )
    assert (code, row_in(tmp_path)["status"], row_in(tmp_path)["samples"]) == (0, "ok", "200"), (
        output
    )
    assert (tmp_path / "results/check/check.log").read_text() == "[secret]\n"
    assert sorted(os.listdir(tmp_path)) == ["here.txt", "pipelines.py", "results"]


def test_ranks_make_a_loader_that_ignores_them_a_fault(check, tmp_path):
    code, output = check("pipelines.py:sound_generator_of_dicts", "--ranks", "2")
    assert (code, row_in(tmp_path)["status"]) == (1, "invalid"), output
    assert "Pass sampler=DistributedSampler" in output
    assert "Every rank gets the same" in (tmp_path / "results/check/report.html").read_text()


@pytest.mark.parametrize("function", ["hangs", pytest.param("hangs_in_a_worker", marks=thorough)])
def test_a_hang_is_a_fault_with_its_place_and_without_a_rate(check, tmp_path, function):
    code, output = check(f"pipelines.py:{function}", "--budget-s", "24")
    row = row_in(tmp_path)
    assert (code, row["status"], row["samples_per_s"]) == (1, "invalid", ""), output
    assert re.search(r"after 50 samples.* waits at .*pipelines.py:\d+ in <lambda>", output)


def test_the_function_is_called_once_in_each_process_and_that_is_said(check, tmp_path):
    output = check("pipelines.py:counts_its_calls")[1]
    assert ((tmp_path / "calls.txt").read_text(), "called 3 times" in output) == ("...", True)


def test_a_crash_of_our_own_probe_is_no_pass_and_not_the_user_s_fault(check, tmp_path):
    code, output = check("pipelines.py:breaks_our_probe", "--ranks", "1", "--budget-s", "20")
    assert (code, row_in(tmp_path)["status"]) == (3, "failed"), output
    assert ("loaderbench's own probe failed" in output, "No fault" in output) == (True, False)


@pytest.mark.parametrize("function", ["stalls_in_workers", "raises_in_workers"])
def test_a_probe_that_is_cut_short_or_raises_is_no_pass(check, tmp_path, function):
    code, output = check(f"pipelines.py:{function}", "--ranks", "1", "--budget-s", "20")
    assert (code, "--budget-s 60" in output, "No fault" in output) == (3, True, False), output
    assert row_in(tmp_path)["status"] == ("timeout" if "stalls" in function else "failed")


def test_an_exception_is_shown_with_the_user_s_traceback(check, tmp_path):
    code, output = check("pipelines.py:raises")
    assert (code, row_in(tmp_path)["status"]) == (2, "failed")
    assert "1 / (n - 30)" in output
    assert "ZeroDivisionError" in output
    assert "scripts/loaderbench" not in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pipelines.py:never_gives_a_batch", "--budget-s", "10"], "the time ran out while"),
        (["pipelines.py:absent"], "defines no function 'absent'"),
        (["pipelines.py"], "is not FILE.py:FUNCTION"),
        (["pipeline.py:raises"], "Did you mean"),
    ],
)
def test_bad_input_exits_with_2(check, arguments, message):
    code, output = check(*arguments)
    assert (code, message in output) == (2, True), output
