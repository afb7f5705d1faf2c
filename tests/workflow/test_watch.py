"""`watch`, and `check -- COMMAND`, on real jobs. The jobs are in in_env/watch/."""

import csv
import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import pytest

from benchmarks.newest import newest_python
from browser import assert_every_control_works
from images import encoded, photo, write_files
from loaderbench.diagnosis.evidence.observer import Observer
from loaderbench.diagnosis.job_process import SITE
from loaderbench.diagnosis.watch_page import results_of
from runs import OUR_PACKAGES, ROOT, THOROUGH, Study, thorough

JOBS = Path(__file__).with_name("in_env") / "watch"
FAULTS = {
    "workers_repeat": "Every worker repeats the whole stream",
    "sampler_misses_some": "An epoch has only 80 of 96 samples",
    "sampler_repeats_some": "48 samples come twice or more, and 48 of 96 never",
    "reseeded_before_each_epoch": "Every epoch has the same order",
    "stream_without_set_epoch": "with a new epoch, so every epoch has the same order",
    "dataset_without_set_epoch": "every epoch has the same augmentation",
    "persistent_workers_miss_set_epoch": "set_epoch never reaches the persistent workers",
    "workers_share_a_generator": "Every worker draws the same random numbers from `dataset.rng`",
    "epochs_replay_their_numbers": "Every epoch draws the same random numbers from `np.random`",
    "samples_reseed": "The dataset seeds `random` for each sample",
    "augmentation_is_cached": "The augmentation never changes",
    "changed_in_place": "changes the stored data in place, in `dataset.stored`",
    "cycled": "itertools.cycle keeps the first epoch",
    "wrong_length": "len(loader) is 25, but an epoch has 12 batches",
    "empty_again": "Every epoch after the first is empty",
    "workers_share_a_file": "so samples come with other samples' bytes",
    "validation_is_augmented": "it draws random numbers for RandomResizedCrop",
    "validation_changes": "the same sample comes otherwise",
    "validation_overlaps_by_files": "at least 10 of its samples also come from",
    "validation_overlaps_by_content": "at least 15 of its samples also come from",
    "classes_differ": "'b' is 0 here and 1 there",
    "nan": "batch[0] holds NaN, in 2 of the 24 batches",
    "divided_twice": "divided by 255 two times",
    "normalised_twice": "normalised two times",
    "labels_are_masked": "All labels are masked with -100 in 128 of 128 samples",
    "end_token_is_padding": "The end token, 2, is never a label",
    "masks_are_blended": "The masks in batch[1] have blended classes",
    "no_sampler_on_ranks": "Every rank gets the whole dataset",
    "no_set_epoch_on_ranks": "set_epoch is never called",
    "other_seeds_on_ranks": "of the same samples, and so miss others",
    "whole_stream_on_ranks": "Every rank gets the same samples",
    "padded_validation_on_ranks": "Validation is padded: 1 of its 41 samples",
}
FRAMEWORK_FAULTS = {
    "accelerate_splits_twice_on_ranks": "shared out twice, so an epoch has only 48 of 96",
    "trainer_pads_with_the_end_token": "The end token, 2, is never a label",
    "trainer_shifts_twice": "shifted by one token already, and the model shifts them again",
    "trainer_learns_padding": "rows the padding has labels",
}
DATA_FAULTS = {
    "errors_give_blanks": "failed, and were replaced by blanks at",
    "errors_draw_another": "failed, and were replaced by other samples",
    "errors_are_dropped_in_collation": "The first error was OSError: cannot read",
    "errors_are_skipped_in_a_stream": "failed, and were dropped",
    "crop_size_misses_the_workers": "changed `dataset.transform.transforms.0.size`",
    "step_misses_the_workers": "changed `dataset.transform.transforms`",
    "two_starts_behind_padding": "128 of 128 rows begin with the token 1 twice",
    "ends_are_cut": "are cut at 12 tokens",
    "validation_is_not_normalised": "Its pixels are from 0 to 1, and those of",
    "transform_is_shared": "replaced the transform of both",
    "divided_after_normalising": "divided by 255 after they were normalised",
    "boxes_are_inverted": "boxes are inverted",
    "boxes_miss_a_resize": "lie largely outside their image",
    "masks_are_flipped_apart": "only if they are flipped or moved",
    "masks_are_zero": "All 192 masks in batch[1] that were looked at are zero",
    "volumes_are_blended": "have blended classes",
    "clips_stand_still": "clips are one frame, repeated",
    "audio_is_padding": "of the audio is padding, and the batch does not say",
    "sorted_by_class": "A batch holds 1.0 classes",
    "skip_is_repeated": "3 epochs each lack their first 7 steps",
    "epoch_is_empty_after_a_resume": "1 epoch had no batch at all",
    "decoder_is_forked": "holds an open VideoDecoder",
    "ranks_share_a_seed_on_ranks": "All 2 ranks draw the same random numbers from `torch`",
    "fsdp_without_a_sampler_on_ranks": "Every rank gets the whole dataset",
}
CAUSES = ["slow_opening", "idle_workers", "excess_decoding", "work_in_the_step"]


def healthy_in(module):
    return list(dict.fromkeys(re.findall(r"\b(healthy_\w+)", (JOBS / f"{module}.py").read_text())))


CASES = {
    "jobs": dict.fromkeys(healthy_in("jobs")) | FAULTS,
    "framework_jobs": dict.fromkeys(healthy_in("framework_jobs")) | FRAMEWORK_FAULTS,
    "data_jobs": dict.fromkeys(healthy_in("data_jobs")) | DATA_FAULTS,
    "slow_jobs": dict.fromkeys([*CAUSES, "without_a_data_loader"]),
}
ENVS = ["frameworks", "newest"] if THOROUGH else ["frameworks"]
QUIET = {"OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
QUIET |= {"PYTHONDONTWRITEBYTECODE": "1", "GLOO_SOCKET_IFNAME": "lo"}


def with_photos(folder):
    splits = {"train": ("ab", 0, 40), "val": ("ab", 50, 66), "val-without-a": ("b", 70, 86)}
    files = {
        f"{split}/{classes[n % len(classes)]}/{n}.jpg": encoded(photo(n, (200, 160)))
        for split, (classes, first, end) in splits.items()
        for n in range(first, end)
    }
    return write_files(folder, files)


@pytest.fixture(scope="module")
def python(env_programs):
    return env_programs("frameworks") / "python"


@pytest.fixture(scope="module")
def watched(tmp_path_factory, python):
    """Gives the page and the rows of a job."""

    @cache
    def run_all(env, module):
        folder = with_photos(tmp_path_factory.mktemp(module))
        variables = QUIET | {
            "PYTHONPATH": str(SITE),
            "LOADERBENCH_WATCH": str(folder),
            "HOME": str(folder),
        }
        command = [newest_python() if env == "newest" else python, JOBS / "run_jobs.py", module]
        subprocess.run(
            [*command, *CASES[module]], env=variables, cwd=folder, check=True, timeout=900
        )
        return folder

    def watch(name, env="frameworks"):
        folder = run_all(env, next(module for module in CASES if name in CASES[module]))
        assert not (folder / f"journals/{name}.failed").exists()
        observer = Observer(folder / "journals" / name, None)
        observer.update()
        assert not observer.tally.troubles, observer.tally.troubles[0]
        page, files = results_of(observer, ["python", name], None, True, folder / name)
        page.write(folder / name, files)
        return page, rows_of(folder / name / "summary.csv")

    return watch


def rows_of(path):
    return list(csv.DictReader(path.open()))


@pytest.mark.parametrize("env", ENVS)
@pytest.mark.parametrize(
    ("name", "fault"), [each for cases in CASES.values() for each in cases.items()]
)
def test_a_job_has_its_planted_fault_and_no_other(watched, env, name, fault):
    page, rows = watched(name, env)
    texts = list({each.text for each in page.faults})
    assert rows
    assert [fault in each for each in texts] == [True] if fault else texts == [], texts


@pytest.mark.parametrize("name", ["lightning", "accelerate", "trainer"])
def test_a_framework_s_loaders_keep_the_user_s_lines_on_each_rank(watched, name):
    page, rows = watched(f"healthy_{name}_on_ranks")
    assert [(row["role"], row["rank"]) for row in rows] == [
        (role, rank) for role in ("training", "validation") for rank in "01"
    ]
    assert len({row["loader"] for row in rows}) == 2
    assert all(re.search(r"(training|framework_jobs)\.py:\d+", row["loader"]) for row in rows)
    assert page.status == "ok"


def test_samples_tokens_and_padding_are_counted(watched):
    assert [row["samples"] for row in watched("healthy_with_workers")[1]] == ["192", "80"]
    (row,) = watched("healthy_language_model")[1]
    assert 0.1 < float(row["padding_share"]) < 0.25  # of lengths from 9 to 14
    assert 9 < float(row["tokens_per_s"]) / float(row["samples_per_s"]) < 14


def test_what_is_only_suspected_is_a_reminder_and_what_was_not_seen_is_not_ok(watched):
    assert "bound to one core" in watched("healthy_but_on_one_core")[0].reminders[0].text
    assert "same order" in watched("healthy_without_shuffling")[0].reminders[0].text
    assert watched("healthy_endless_sampling")[0].status == "unproved"


@pytest.mark.parametrize("name", CAUSES)
def test_the_cause_of_a_slow_job_is_named_first(watched, name):
    page = watched(name)[0]
    assert page.headline.startswith("The job waits for data")
    assert page.figures["causes"][0]["name"] == name


def test_a_loop_without_a_data_loader_has_a_row_and_only_its_input_counts_as_waiting(watched):
    page, (row,) = watched("without_a_data_loader")
    assert (row["role"], int(row["samples"])) == ("training", 6 * int(row["batches"]))
    assert int(row["batches"]) == 156  # it is known for such a loop after two steps
    lines = (JOBS / "slow_jobs.py").read_text().splitlines()
    slow, idle = (
        n for n, e in enumerate(lines, 1) if "the slow line" in e or "no work on data" in e
    )
    assert f"slow_jobs.py:{slow} in get_batch" in page.figures["causes"][0]["text"]
    assert f"slow_jobs.py:{idle} " not in page.terminal_text()


class Shell:
    def __init__(self, folder, python):
        self.folder, self.python, self.variables = folder, python, os.environ | QUIET
        self.variables.pop("PYTHONPATH", None)

    def start(self, *arguments, **options):
        command = [sys.executable, "-E", ROOT / "scripts/launch.py", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=self.variables, **pipes, **options)

    def run(self, *arguments):
        process = self.start(*arguments)
        output, errors = process.communicate()
        return process.returncode, output, errors

    def job(self, *arguments):
        return "--", self.python, JOBS / "timed_job.py", *arguments

    def rows(self, verb="watch", table="summary"):
        return rows_of(self.folder / f"results/{verb}/{table}.csv")


@pytest.fixture
def shell(python, tmp_path):
    return Shell(with_photos(tmp_path), python)


def test_the_job_runs_as_it_would_and_its_wait_is_the_one_that_it_times(shell):
    write_files(shell.folder, {"own/sitecustomize.py": b"import sys; sys.own_sitecustomize = True"})
    shell.variables["PYTHONPATH"] = str(shell.folder / "own")
    alone = subprocess.check_output(shell.job("--step-s", "0")[1:], env=shell.variables)
    code, output, report = shell.run("watch", *shell.job("--sample-s", "0.005", "--exit", "7"))
    own, (row,) = json.loads(output), shell.rows()
    assert (code, own["own"], own["losses"]) == (7, True, json.loads(alone)["losses"])
    assert float(row["wait_share"]) == pytest.approx(own["wait_share"], abs=0.03)
    lines = (JOBS / "timed_job.py").read_text().splitlines()
    (slow,) = (n for n, line in enumerate(lines, 1) if "the slow line" in line)
    assert f"timed_job.py:{slow} in __getitem__" in report.partition("Place\n")[2].splitlines()[0]
    assert re.search(r"num_workers=\d+`, in place of 0", report)
    assert shlex.split(report.splitlines()[-2])[1:3] == ["check", "--"]
    assert "<svg" in (shell.folder / "results/watch/report.html").read_text()
    config = shell.folder / "results/watch/consumer.yaml"
    assert "watched-step" in Study(shell.folder / "study", {}).run("-n", "--configfile", config)


def test_a_limit_ends_a_job_that_does_not_wait_and_nothing_is_advised(shell):
    job = shell.job("--epochs", "9999", "--step-s", "0.2", "--workers", "1", "--start", "spawn")
    code, _output, report = shell.run("watch", "--max-steps", "10", *job)
    assert (code, shell.rows()[0]["samples"]) == (0, "40"), report
    assert ("The job does not wait" in report, "Why it waits" in report) == (True, False)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_job_once_and_the_report_is_still_made(shell, send):
    job = shell.job("--step-s", "0", "--count-signals")
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job does not
    process = shell.start("watch", *job, start_new_session=True, preexec_fn=heed_ctrl_c)
    next(line for line in process.stdout if line == "ready\n")
    send(process.pid, signal.SIGINT)
    process.communicate()
    assert (process.returncode, shell.rows()[0]["samples"]) == (41, "256")


def test_an_error_of_ours_or_a_kill_loses_neither_the_job_nor_the_report(shell):
    script = """
import os, torch
from loaderbench.diagnosis.recording import epoch_audit
batches = torch.utils.data.DataLoader(range(40), 4)
list(batches)
epoch_audit.field_fingerprints = None
print(sum(map(len, batches)), flush=True)
os.kill(os.getpid(), 9)
"""
    code, output, report = shell.run("watch", "--", shell.python, "-c", script)
    assert (code, output, shell.rows()[0]["samples"]) == (137, "40\n", "40"), report
    assert "since loaderbench had an error of its own" in report


FILLS_THE_DISK = """
import resource, signal, threading, time, torch
loader = torch.utils.data.DataLoader(range(40), 4)
list(loader), list(loader)
for thread in set(threading.enumerate()) - {threading.current_thread()}:
    thread.join()
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
print(sum(len(list(loader)) for _epoch in range(8)))
"""


def test_a_job_may_join_all_threads_and_a_watch_that_loses_sight_of_it_says_when(shell):
    code, output, report = shell.run("watch", "--", shell.python, "-c", FILLS_THE_DISK)
    assert (code, output, "No fault was found" in report) == (0, "80\n", False), report
    assert re.search(r"lost sight of the job .* seen 20 batches .* could not be written", report)
    assert "could not be written" in (shell.folder / "results/watch/watch.log").read_text()


def test_the_report_reaches_the_terminal_if_the_results_disk_is_full(shell):
    (folder := shell.folder / "results/watch").mkdir(parents=True)
    (folder / ".findings.csv.partial").symlink_to("/dev/full")
    code, _output, report = shell.run("watch", *shell.job("--step-s", "0"))
    assert (code, "Samples/s" in report, "No space left on device" in report) == (0, True, True)


def test_two_watches_in_one_folder_keep_both_reports(tmp_path):
    shell = Shell(tmp_path, None)
    first = shell.start("watch", "--", "sh", "-c", "echo; read -r line", stdin=subprocess.PIPE)
    first.stdout.readline()
    reports = shell.run("watch", "--", "true")[2], first.communicate("\n")[1]
    assert [each.split()[-1] for each in reports] == [
        f"results/{name}/report.html." for name in ("watch-2", "watch")
    ]


TELLS_ALL = """
import os, sys, torch
print(sys.argv, os.environ["SOME_API_KEY"])
list(torch.utils.data.DataLoader(range(400), 4))
"""


@pytest.mark.parametrize("verb", [["watch"], ["check", "--budget-s", "10"]], ids=lambda v: v[0])
def test_no_file_holds_a_secret_of_the_command(shell, verb):
    (shell.folder / "tell.py").write_text(TELLS_ALL)
    command = ["env", "SOME_API_KEY=first-hush", shell.python, "tell.py", "--hub_token", "hush2"]
    command += ["--db", "scheme://name:hush3@host", "--epochs", "90"]
    shell.run(*verb, "--", *command)
    texts = "".join(each.read_text() for each in shell.folder.glob("results/*/*"))
    assert ("--epochs 90" in texts, "hush" in texts) == (True, False)


IN_A_THREAD = """
import os, threading, torch

class Rows(torch.utils.data.Dataset):
    def __len__(self):
        return 64

    def __getitem__(self, n):
        log.write(f"{n} {os.getpid() == pid}\\n")
        return n

log, pid = open("log.txt", "a+"), os.getpid()
log.write("unflushed\\n")
thread = threading.Thread(target=list, args=[torch.utils.data.DataLoader(Rows(), 4)])
thread.start()
thread.join()
"""


def test_check_times_a_threads_loader_without_a_fork_and_spares_an_appended_file(shell):
    write_files(shell.folder, {"log.txt": "earlier\n", "threaded.py": IN_A_THREAD})
    code, output, errors = shell.run("check", "--budget-s", "15", "--", shell.python, "threaded.py")
    assert (code, "Your code ran for real" in output) == (0, True), output + errors
    log = (shell.folder / "log.txt").read_text()
    assert (log[:18], log.count("unflushed"), "63 True" in log) == ("earlier\nunflushed\n", 1, True)
    assert_every_control_works(shell.folder / "results/check/report.html")


def test_faster_is_applied_and_compared_with_no_edit(shell):
    job = shell.job("--photos", "train", "--step-s", "0", "--epochs", "7", "--workers", "1")
    code, _output, report = shell.run("watch", "--faster", *job)
    assert (code, "faster: sped up decoding" in report) == (0, True), report
    said = re.search(
        r"took ([\d.,]+) samples/s .*, and ([\d.,]+) without.* ([\d.]+) times the rate", report
    )
    with_it, without, times = (float(each.replace(",", "")) for each in said.groups())
    gain = float(shell.rows()[0]["faster_gain"])
    assert (with_it / without, times) == pytest.approx((gain, gain), rel=0.02)
    assert re.search("decoding +faster's shortcuts, in decoding", report), report


def test_one_turn_gives_no_gain_and_a_busy_machine_is_named(shell):
    job = shell.job("--photos", "train", "--step-s", "0.1", "--epochs", "2", "--workers", "1")
    with subprocess.Popen([shell.python, "-c", "while True: pass"]) as other_program:
        try:
            report = shell.run("watch", "--faster", *job)[2]
        finally:
            other_program.kill()
    assert ("too few batches came" in report, shell.rows()[0]["faster_gain"]) == (True, ""), report
    assert "The machine was busy" in report
    assert_every_control_works(shell.folder / "results/watch/report.html")


COUNTING_JOB = """
import sys
from torch.utils.data import DataLoader
from torchvision import datasets, transforms

class Counting(datasets.ImageFolder):
    calls = []

    def __getitem__(self, index):
        self.calls.append(index)
        return super().__getitem__(index)

steps = transforms.Compose([transforms.Resize((128, 128)), transforms.ToTensor()])
loader = DataLoader(dataset := Counting("train", steps), 4)
for _epoch in range(3):
    list(loader)
sys.exit(dataset.calls != [*range(len(dataset))] * 3)
"""


def test_faster_runs_the_jobs_dataset_once_for_each_sample(shell):
    (shell.folder / "counting.py").write_text(COUNTING_JOB)
    code, _output, report = shell.run("watch", "--faster", "--", shell.python, "counting.py")
    assert (code, "faster: sped up" in report) == (0, True), report


TRACED_JOB = """
from torchvision import datasets, transforms
from loaderbench.diagnosis import counts
from loaderbench.diagnosis.recording.tracer import Tracer
from loaderbench_runtime import faster

steps = transforms.Compose([transforms.RandomResizedCrop(100), transforms.ToTensor()])
plain = datasets.ImageFolder("train", steps)
for dataset in (plain, faster(plain), faster(plain, 0.1)):
    tracer = Tracer()
    for index in range(40):
        dataset[index]
    tracer.stop()
    print(tracer.counts[counts.DECODED_BYTES])
"""


def test_the_bytes_that_a_cache_must_hold_are_the_same_under_faster(shell):
    command, variables = [shell.python, "-c", TRACED_JOB], {"PYTHONPATH": OUR_PACKAGES}
    printed = subprocess.check_output(command, cwd=shell.folder, env=variables)
    assert list(map(int, printed.split())) == 3 * [40 * 200 * 160 * 3]


def test_a_cache_needs_faster_and_must_fit(shell):
    for options in (["--cache-gb", "1"], ["--faster", "--cache-gb", "1e9"]):
        code, _output, errors = shell.run("watch", *options, "--", "true")
        assert (code, "--cache-gb" in errors) == (2, True), errors


def test_a_gpu_s_idle_time_is_taken_in_the_thread_that_trains(shell):
    job = shell.python, JOBS / "slow_jobs.py", "with_a_model_of_a_gpu"
    _code, output, report = shell.run("watch", "--", *job)
    assert float(shell.rows()[0]["gpu_idle_share"]) == pytest.approx(float(output), abs=0.1), report


def test_check_refuses_a_loop_without_a_data_loader_at_its_first_step(shell):
    code, _output, errors = shell.run(
        "check", "--", shell.python, JOBS / "slow_jobs.py", "without_a_data_loader"
    )
    assert (code, "trains without a DataLoader" in errors) == (2, True), errors
    assert not (shell.folder / "has-trained").exists()


def test_two_nodes_that_share_a_folder_get_one_report(shell):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        meeting = f"MASTER_PORT={unused.getsockname()[1]}", "MASTER_ADDR=127.0.0.1", "WORLD_SIZE=2"
    job = shell.python, JOBS / "jobs.py", "other_seeds_on_ranks"
    nodes = [
        shell.start("watch", "--", "env", *meeting, f"RANK={n}", f"GROUP_RANK={n}", *job)
        for n in (1, 0)
    ]
    further, first = (each.communicate()[1] for each in nodes)
    assert ("node of rank 0 reports" in further, "and so miss others" in first) == (True, True), (
        first
    )
    report = json.loads((shell.folder / "results/watch/report.json").read_text())
    assert ([row["rank"] for row in report["loaders"]], report["status"]) == ([0, 1], "invalid")
    assert not (shell.folder / "results/.watch-journals").exists()


@thorough
@pytest.mark.parametrize(
    ("name", "epochs"),
    [
        ("ultralytics", [3, 4]),
        ("timm", [20, 20]),
        ("trl", [3, 3]),
        ("monai", [3, 3]),
        ("bare_loop", [1]),
    ],
)
def test_unedited_training_code_gets_a_stopwatch_s_figure_and_no_fault(shell, name, epochs):
    code, output, report = shell.run("watch", "--", newest_python(), JOBS / "real_jobs.py", name)
    assert (code, "No fault was found" in report) == (0, True), report
    found = [(row["role"], int(row["epochs"])) for row in shell.rows()]
    assert found == list(zip(("training", "validation"), epochs, strict=False))
    own = float(output.rpartition("wait_share")[2])
    assert float(shell.rows()[0]["wait_share"]) == pytest.approx(own, abs=0.03)


def torchrun(python, module, job):
    launch = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    return (
        "--",
        python,
        *launch,
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
        JOBS / module,
        job,
    )


def test_torchrun_s_ranks_are_audited_together(shell):
    code, _output, report = shell.run(
        "watch", *torchrun(shell.python, "jobs.py", "no_set_epoch_on_ranks")
    )
    assert (code, [row["rank"] for row in shell.rows()]) == (0, ["0", "1"]), report
    (finding,) = shell.rows(table="findings")
    assert (finding["severity"], "set_epoch" in finding["text"]) == ("fault", True)


@thorough
def test_lightning_s_own_ranks_are_seen(shell):
    shell.variables["DEVICES"] = "2"
    report = shell.run(
        "watch", "--", shell.python, JOBS / "framework_jobs.py", "healthy_lightning"
    )[2]
    assert ([row["rank"] for row in shell.rows()], "No fault was found." in report) == (
        [*"0101"],
        True,
    )


def test_check_examines_a_script_s_loaders_and_stops_it_before_it_trains(shell):
    job = shell.python, JOBS / "framework_jobs.py", "healthy_lightning"
    code, output, errors = shell.run("check", "--budget-s", "20", "--", *job)
    assert (code, [row["samples"] for row in shell.rows("check")]) == (0, ["96", "40"]), (
        output + errors
    )
    assert not (shell.folder / "has-trained").exists()
    assert "emulated" not in output  # its model is one for images


def test_check_sees_what_a_launcher_s_ranks_get(shell):
    job = torchrun(shell.python, "jobs.py", "other_seeds_on_ranks")
    code, output, errors = shell.run("check", "--budget-s", "10", *job)
    assert (code, "of the same samples, and so miss others" in output) == (1, True), output + errors


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["watch"], 2, "give your command after --"),
        (["watch", "python", "train.py"], 2, "Your command goes after --"),
        (["watch", "--", "absent-program"], 2, "cannot run absent-program"),
        (["watch", "--", "false"], 1, "No batch came from a DataLoader"),
        (["check", "--", "false"], 2, "exited with code 1 before it asked a DataLoader"),
    ],
)
def test_a_command_that_cannot_be_watched_is_named(tmp_path, arguments, code, message):
    done = Shell(tmp_path, None).run(*arguments)
    assert (done[0], message in done[2]) == (code, True), done
