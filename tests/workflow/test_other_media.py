"""Video, audio and text: through the workflow, through each loader and decoder, and exported."""

import json
import shlex
import subprocess
from dataclasses import replace

import pytest

from forked import bench
from images import write_files
from loaderbench.model.protocol import TimeLimits
from loaderbench.workflow.plan.catalogue import Catalogue
from loaderbench_runtime.processing import TransformSpec
from media import odd_audio, odd_videos
from runs import PLUGIN, THOROUGH

LOADERS = Catalogue([str(PLUGIN)]).loaders
EVERY_CARRIER = [
    name
    for name, loader in Catalogue().loaders.items()
    if not loader.facts.declines({"medium": "video"})
    and not Catalogue().formats[loader.facts.format].facts.jpeg_only
]
CARRIERS = EVERY_CARRIER if THOROUGH else ["pytorch", "webdataset"]
TRANSFORMS = {
    "video": TransformSpec("frames", {"frames": 4, "stride": 2, "size": 64}),
    "audio": TransformSpec("waveform", {"seconds": 1}),
    "text": TransformSpec("tokens", {"length": 128}),
}
MARKERS = "+video-markers"


def study_part(base):
    corpus = "\n".join(json.dumps({"tokens": [*range(n, n + 999)]}) for n in range(65_000, 65_005))
    videos = odd_videos()
    reordered = {name: videos.pop(name) for name in ("a/open-gop.mp4", "b/reordered.avi")}
    files = {"video": videos, "audio": odd_audio(), "text": {"a.jsonl": corpus}}
    config = {
        "datasets": {n: {"source": str(write_files(base / n, each))} for n, each in files.items()},
        "transforms": {n: {"like": each.like} | each.changes for n, each in TRANSFORMS.items()},
        "defaults": {"loaders": "pytorch", "recipes": "tuned", "repetitions": 1, "batch_size": 2},
        "experiments": {name: {"datasets": name, "transform": name} for name in files},
    }
    config["experiments"]["video"] |= {"storages": "minio", "loaders": ["pytorch", "dali"]}
    config["experiments"]["audio"] |= {"ranks": 2, "workers": 0}
    config["experiments"]["text"] |= {"workers": 2}
    config["experiments"]["restart"] = config["experiments"]["text"] | {"study": "resume"}
    config["datasets"]["reordered"] = {"source": str(write_files(base / "reordered", reordered))}
    config["experiments"]["reordered"] = {
        "datasets": "reordered",
        "transform": "video",
        "epochs": 8,
    }
    config["experiments"]["reordered"] |= {"decoders": ["pyav", "decord"], "references": False}
    config["experiments"]["upright"] = {
        "datasets": "video",
        "transform": "video",
        "decoders": "torchcodec",
    }
    config["experiments"]["upright"] |= {"references": False}
    return config


@pytest.mark.parametrize(
    ("medium", "checked", "unit", "each"),
    [
        ("video", "ids, frames, fingerprints, audit", "frames", 4),
        ("audio", "ids, waveforms, fingerprints", "hours of audio", 7 / 8 / 3600),
        ("text", "ids, tokens, fingerprints", "tokens", 5 * 999 / 40),
    ],
)
def test_a_row_is_proved_and_rated_in_its_field_s_unit(study, medium, checked, unit, each):
    row = study.row(experiment=medium, loader="pytorch")
    assert (row["status"], row["reason"], row["checked"], row["unit"]) == ("ok", "", checked, unit)
    assert float(row["units_per_s"]) / float(row["samples_per_s"]) == pytest.approx(each, rel=0.01)
    assert float(row["decode_alone_per_s"]) > 0 < float(row["storage_alone_per_s"])
    assert (row["cores_to_feed"], f" {unit}/s" in study.report()) == ("", True)


def test_a_library_that_cannot_says_why_and_text_resumes_exactly(study):
    assert study.row(loader="dali")["reason"] == "Its adapter has operators only for images"
    assert {row["finding"] for row in study.table("resume")} == {"exact", "complete"}
    assert study.pending() == set()


def test_a_record_names_its_own_decoder_and_takes_it_for_no_file_of_the_user_s(study):
    record = study.record(experiment="audio")
    assert ("soundfile" in record["versions"], "decord" in record["versions"]) == (True, False)
    assert record["imports"]["files"] == {}


def test_a_decoder_that_ignores_rotation_is_measured_on_upright_copies(study):
    rows = [row for row in study.table("summary") if row["experiment"] == "upright"]
    assert {row["keep_bytes"]: row["status"] for row in rows} == {
        "True": "unsupported",
        "False": "ok",
    }


def test_a_decoder_that_gives_wrong_frames_becomes_a_row(study):
    assert study.row(dataset="reordered", decoder="pyav")["status"] == "ok"
    row = study.row(dataset="reordered", decoder="decord")
    assert (row["status"], "wrong frames" in row["reason"]) == ("invalid", True), row["reason"]


def trial(runs, loader, medium, decoder, keeps=1, **settings):
    settings |= {"own_transform": TRANSFORMS[medium], "batch_size": 4, "epochs": 1}
    dataset = "video-reencoded" if (medium, decoder) == ("video", "torchcodec") else medium
    task = runs.task(LOADERS[loader], dataset, decoder=decoder, **settings)
    record = runs.trial(replace(task, schedule=replace(task.schedule, samples_to_keep=keeps)))
    return record.status, record.reason


@pytest.mark.parametrize("loader", CARRIERS)
def test_it_carries_every_medium(study, tmp_path, loader):
    if not (study.results / (record := f"envs/{LOADERS[loader].facts.env}.json")).exists():
        study.run(f"results/{record}")
    with bench(study.results, LOADERS[loader].facts.env, tmp_path, "pyav") as runs:
        for medium, decoder in (("video", "pyav"), ("audio", "pyav"), ("text", "")):
            for recipe in ("stock", "tuned"):
                found = trial(runs, loader, medium, decoder, recipe=recipe, workers=int(THOROUGH))
                assert (medium, recipe, *found) == (medium, recipe, "ok", "")


@pytest.mark.parametrize(
    ("medium", "decoder"),
    [
        *(("video", name) for name in ("pyav", "torchcodec", "decord")),
        *(("audio", name) for name in ("soundfile", "torchcodec", "pyav")),
    ],
)
def test_a_decoder_gives_every_odd_file_rightly(study, tmp_path, medium, decoder):
    with bench(study.results, "pytorch", tmp_path, decoder) as runs:
        for recipe in ("stock", "tuned"):
            found = trial(runs, "pytorch", medium, decoder, keeps=99, recipe=recipe, workers=1)
            assert (recipe, *found) == (recipe, "ok", "")


def test_planted_mistakes_are_invalid(study, tmp_path):
    planted = [
        ("neighbouring", "video", "pyav", 4, "wrong frames in"),
        ("misrated", "audio", "pyav", 4, "wrong samples in"),
        ("wrapping", "text", "", 1, "past 65,535 have wrapped round"),
        ("slipping", "text", "", 1, "wrong tokens in 1 of 40 sequences (id 3)"),
    ]
    with bench(study.results, "pytorch", tmp_path, "pyav") as runs:
        for recipe, medium, decoder, keeps, cause in planted:
            status, reason = trial(runs, "media_mistakes", medium, decoder, keeps, recipe=recipe)
            assert (status, cause in reason) == ("invalid", True), reason
        own = {"own_transform": TRANSFORMS["video"], "decoder": "pyav"}
        record = runs.audit(LOADERS["media_mistakes"], "neighbouring", "video", MARKERS, **own)
    assert (record.status, "96 of 96 clips have wrong frames" in record.reason) == ("invalid", True)


def test_a_decoder_that_hangs_is_a_timeout(study, tmp_path):
    with bench(study.results, "pytorch", tmp_path, "pyav") as runs:
        own = {"own_transform": TRANSFORMS["video"], "decoder": "pyav", "recipe": "hanging"}
        task = runs.task(LOADERS["media_mistakes"], "video", workers=1, **own)
        # Only the trial that hangs has the short limit, so a slow machine ends it the same way.
        runs.runner._limits = TimeLimits(timeout_s=900, stall_s=3)
        record = runs.trial(task)
    assert (record.status, "no progress for 3 s" in record.reason) == ("timeout", True)


USE_EXPORT = """
import sys
from loader import build
for train in (True, False):
    ids, samples, targets = next(build(sys.argv[1], train=train).epoch(0))
    lengths = targets["lengths"] if isinstance(targets, dict) else targets
    print(samples.dtype, *samples.shape, *lengths.shape)
"""


@pytest.mark.parametrize(
    ("medium", "decoder", "form"),
    [
        ("video", "pyav", "torch.uint8 2 3 4 64 64 2"),
        ("audio", "soundfile", "torch.float32 2 16000 2"),
        ("text", "pytorch", "torch.int64 2 128 2"),
    ],
)
def test_its_export_trains_on_its_conversion(study, tmp_path, medium, decoder, form):
    def run(*command, **options):
        return subprocess.check_output(command, cwd=tmp_path, text=True, **options)

    def env(name):
        return json.loads((study.results / f"envs/{name}.json").read_text())

    run(*study.command, "export", study.folder / study.row("trials", experiment=medium)["record"])
    options = (tmp_path / "loader.py").read_text().partition("/data/train")[2].partition("\n")[0]
    run(*study.command, "convert", study.base / medium, "whole", *shlex.split(options))
    variables = {"PYTHONPATH": env(decoder)["overlay"], "OMP_NUM_THREADS": "1"}
    used = run(env("pytorch")["python"], "-c", USE_EXPORT, "whole", env=variables)
    assert used.splitlines() == [form] * 2
    pins = (tmp_path / "loader_requirements.txt").read_text()
    assert {"video": "av==18", "audio": "soxr==1", "text": "numpy"}[medium] in pins
