"""Preparing video and audio, and the checks of what a loader made of them."""

import io
import random
import tarfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from images import class_files, write_files
from loaderbench.errors import UserError
from loaderbench.formats.contract import suffix_of
from loaderbench.workflow.plan.config import load_config
from loaderbench.workflow.plan.plan import Plan
from loaderbench.workloads.audio import checks as audio_checks
from loaderbench.workloads.video import checks as video_checks
from loaderbench.workloads.video import markers
from loaderbench.workloads.video.audit import audit_faults
from loaderbench_runtime.audio.transforms import Waveform
from loaderbench_runtime.audio.tuned import Tuned as TunedAudio
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.processing import Work
from loaderbench_runtime.video.pyav import PyAv, Upright, all_frames
from loaderbench_runtime.video.transforms import TRANSFORMS, Clip, drawn_numbers, drawn_square
from media import compressed, odd_audio, odd_videos, scene, video, wav
from prepared import Prepared, spec_of

VIDEOS, AUDIO = odd_videos(), odd_audio()
SMALL = Clip(frames=4, stride=2, size=64, short_side=73)


def cut(data):
    return data[: len(data) // 2]


def test_odd_videos_work_or_are_listed_with_their_reason(tmp_path):
    bad = {
        "b/empty.mp4": (b"", "empty file"),
        "b/sound.mkv": (compressed("matroska", "flac", 16_000), "no video stream"),
        "b/cut.mp4": (cut(video()), "not a video"),
        "b/cut.mkv": (cut(video(kind="matroska")), "cut off"),
        "b/cut.avi": (cut(video(kind="avi", codec="mpeg4", count=80)), "cut off"),
        "b/playlist.mp4": (b"ffconcat version 1.0\nfile plain.mp4\n", "not a video"),
        "b/strip.mp4": (video(size=(288, 32)), "past the limit"),
    }
    write_files(tmp_path, VIDEOS | {name: data for name, (data, _why) in bad.items()})
    made = Prepared(source=tmp_path, max_skipped=1)
    assert made.skipped.keys() == bad.keys()
    for name, (_data, why) in bad.items():
        assert why in made.skipped[name], name
    assert {name: made.image(name) for name in VIDEOS} == VIDEOS
    assert made.manifest["decoding"]["rotates"]
    made = Prepared(source=tmp_path, max_skipped=1, keep_bytes=False)
    assert [name for name, data in VIDEOS.items() if made.image(name) != data] == ["b/rotated.mp4"]
    assert made.manifest["conversions"] == {"rotation": 1}
    upright = Upright()(next(all_frames(made.image("b/rotated.mp4"))))
    assert np.abs(upright - np.rot90(scene(7, 0), -1).astype(int)).mean() < 6


@pytest.mark.parametrize("name", VIDEOS)
def test_seeking_gives_the_frames_that_a_plain_decode_does(name):
    frames = list(map(Upright(SMALL), all_frames(VIDEOS[name])))
    assert PyAv(VIDEOS[name]).count == len(frames) == (3 if "short" in name else 40)
    for start in range(SMALL.last_start(len(frames)) + 1):
        numbers = SMALL.numbers(start, len(frames))
        assert np.array_equal(
            PyAv(VIDEOS[name]).scaled(numbers, SMALL), [frames[n] for n in numbers]
        )


@given(st.integers(1, 500), st.integers(1, 32), st.integers(1, 20))
def test_a_clip_lies_within_its_video_and_repeats_a_frame_only_if_it_must(count, frames, stride):
    numbers = drawn_numbers(count, (Clip(frames, stride), *TRANSFORMS["frames"][1:]))
    assert (len(numbers), numbers) == (frames, sorted(numbers))
    assert 0 <= numbers[0] <= numbers[-1] < count
    assert set(np.diff(numbers)) <= {stride} or count <= stride * (frames - 1)


@pytest.mark.parametrize(
    ("numbers", "lefts", "holds"),
    [
        ([9, 11, 13, 15], [20] * 4, True),
        ([9, 11, 14, 15], [20] * 4, False),
        ([9, 13, 11, 15], [20] * 4, False),
        ([9, 10, 11, 12], [20] * 4, False),
        ([9, 11, 13, 15], [20, 20, 10, 20], False),
    ],
)
def test_a_clip_is_compared_frame_by_frame(numbers, lefts, holds):
    frames = list(map(Upright(SMALL), all_frames(encoded := VIDEOS["a/plain.mp4"])))
    clip = np.stack([frames[n][5:69, x : x + 64] for n, x in zip(numbers, lefts, strict=True)])
    assert video_checks.compare(encoded, np.moveaxis(clip, -1, 0), SMALL)[1] == holds


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ("none", None),
        ("one start", "start is not distributed"),
        ("one crop", "place is not distributed"),
        ("a crop a frame", "the crop changes from frame to frame"),
        ("backwards", "wrong frames"),
        ("another video", "another video's frames"),
    ],
)
def test_the_audit_reads_each_frame_s_number_and_place(mistake, cause):
    steps = (SMALL, *TRANSFORMS["frames"][1:])
    frames, readings = list(map(Upright(SMALL), all_frames(markers.marker(5)))), []
    random.seed(0)
    for _draw in range(96):
        numbers = drawn_numbers(len(frames), steps[: 1 if mistake == "one start" else 2])
        squares = [
            drawn_square(97, 73, steps[: 1 if mistake == "one crop" else 2]) for _ in numbers
        ]
        squares = squares if mistake == "a crop a frame" else squares[:1] * len(numbers)
        clip = np.stack([frames[n][square] for n, square in zip(numbers, squares, strict=True)])
        readings.append(
            markers.read(np.moveaxis(clip[:: -1 if mistake == "backwards" else 1], -1, 0))
        )
    fault = next(audit_faults([6 if mistake == "another video" else 5] * 96, readings, steps), None)
    assert cause in fault if cause else fault is None


def test_odd_audio_works_or_is_listed_with_its_reason(tmp_path):
    bad = {
        "b/cut.wav": (cut(wav()), "cut off"),
        "b/cut.mp3": (cut(compressed("mp3", "libmp3lame", 44_100, seconds=3)), "cut off"),
        "b/none.wav": (wav(seconds=0), "no samples"),
        "b/words.flac": (b"no sound at all", "not audio"),
        "b/film.ogg": (video(kind="matroska"), "no audio stream"),
    }
    write_files(tmp_path, AUDIO | {name: data for name, (data, _why) in bad.items()})
    made = Prepared(source=tmp_path, max_skipped=1)
    assert made.skipped.keys() == bad.keys()
    for name, (_data, why) in bad.items():
        assert why in made.skipped[name], name
    assert dict(zip(made.names, made.images, strict=True)) == AUDIO


@pytest.mark.parametrize("name", AUDIO)
def test_a_waveform_must_have_the_right_samples_at_the_right_rate(name):
    step, encoded = Waveform(seconds=1), AUDIO[name]

    def fault(rate=16_000, change=lambda samples: samples):
        tuned = TunedAudio(Work([Waveform(rate, 16_000 / rate)], "labels", "pyav", Decoding()))
        samples, (_target, length) = tuned.from_bytes(encoded, 0)
        return audio_checks.compare(encoded, change(samples), length, step)

    assert fault() is None
    assert all([fault(15_000), fault(change=lambda s: 1.42 * s), fault(change=np.zeros_like)])


def test_transcripts_come_from_a_table_or_from_files_beside_the_audio(tmp_path):
    said = {f"{n}.wav": f"this is utterance {n}" for n in range(3)}
    files = {name: wav(n) for n, name in enumerate(said)}
    table = "path\ttranscript\n" + "".join(f"{name}\t{text}\n" for name, text in said.items())
    beside = {name.replace("wav", "txt"): text for name, text in said.items()}
    chapter = {"7.trans.txt": "".join(f"{name[0]} {text}\r\n" for name, text in said.items())}
    for folder, more in (("table", {"train.tsv": table}), ("beside", beside), ("7", chapter)):
        made = Prepared(source=write_files(tmp_path / folder, files | more))
        assert (made.manifest["task"], made.labels) == ("captions", said)


def test_the_medium_is_told_from_the_source(tmp_path):
    with tarfile.open(tmp_path / "shard.tar", "w") as archive:
        (member := tarfile.TarInfo("0.wav")).size = len(AUDIO["a/plain.wav"])
        archive.addfile(member, io.BytesIO(AUDIO["a/plain.wav"]))
    rows = {"audio": [{"bytes": data, "path": name} for name, data in AUDIO.items()]}
    pq.write_table(pa.table(rows), tmp_path / "rows.parquet")
    write_files(tmp_path / "bannered", VIDEOS | class_files(1))
    write_files(tmp_path / "mixed", VIDEOS | class_files(11))
    write_files(tmp_path / "thumbnails", VIDEOS | class_files(6))
    found = {each.name: spec_of(source=each).medium for each in tmp_path.iterdir()}
    assert found == {
        "shard.tar": "audio",
        "rows.parquet": "audio",
        "bannered": "video",
        "thumbnails": "video",
        "mixed": "images",
    }
    assert len(Prepared(source=tmp_path / "rows.parquet").names) == len(AUDIO)
    assert any(
        "`medium: video`" in n for n in Prepared(source=tmp_path / "mixed").manifest["notes"]
    )
    assert len(Prepared(source=tmp_path / "mixed", medium="video").names) == len(VIDEOS)


def test_a_format_names_each_file_by_its_kind():
    renamed = {"webm": "mkv", "opus": "ogg"}
    for name, data in (VIDEOS | AUDIO).items():
        assert suffix_of(data) == renamed.get(own := name.rpartition(".")[2], own)


def planned(tmp_path, **config):
    return Plan(load_config(config, [tmp_path]))


def envs_of(plan):
    needed = (path for row in plan.trials.values() for path in plan.inputs_of(row).all())
    return {path.stem for path in needed if path.parent.name == "envs"}


def test_data_picks_the_transform_and_only_the_decoder_that_is_asked_for(tmp_path):
    plan = planned(tmp_path, data=str(write_files(tmp_path / "videos", VIDEOS)))
    assert {(r.transform, r.decoder, r.batch_size) for r in plan.rows} == {("frames", "pyav", 8)}
    assert plan.config.datasets["data"].samples == 625
    assert envs_of(plan) == {"pytorch", "webdataset", "squirrel", "pyav"}
    assert all("stores only JPEG" in row.declined for row in plan.rows if row.loader == "ffcv")
    assert envs_of(planned(tmp_path)).isdisjoint({"pyav", "soundfile", "torchcodec", "decord"})


@pytest.mark.parametrize(("preset", "loaders"), [("video", 8), ("audio", 8), ("text", 9)])
def test_a_preset_needs_no_download_and_declines_no_loader(tmp_path, preset, loaders):
    plan = planned(tmp_path, preset=preset)
    assert all(each.generator for each in plan.config.datasets.values())
    assert len({row.loader for row in plan.trials.values()}) == loaders


@pytest.mark.parametrize(
    ("experiment", "transform", "message"),
    [
        ({"datasets": ["video-like", "random"]}, None, "Give each medium an experiment"),
        ({"datasets": ["random"], "decoders": ["pyav"]}, None, "no decoder to choose"),
        ({"datasets": ["speech-like"], "decoders": ["decord"]}, None, "'decord' is unknown"),
        ({"datasets": ["video-like"], "transform": "train"}, None, "'train' is unknown"),
        ({"datasets": ["video-like"]}, {"like": "frames", "rate": 8000}, "has no rate"),
        ({"datasets": ["video-like"]}, {"like": "frames", "short_side": 99}, "must not be past"),
        ({"datasets": ["text-like"]}, {"function": "mine.py:build"}, "cannot transform text"),
    ],
)
def test_what_does_not_fit_the_medium_is_refused(tmp_path, experiment, transform, message):
    (tmp_path / "mine.py").write_text("def build(): ...")
    config = {"experiments": {"e": experiment | ({"transform": "mine"} if transform else {})}}
    with pytest.raises(UserError, match=message):
        planned(tmp_path, **config, transforms={"mine": transform} if transform else {})
