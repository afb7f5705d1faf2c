"""One contract for every call that the cache remembers: hits are equal, and changes are misses.

A row of CALLS has a kind of file, a function of such a file and a setting, and two settings.
"""

import io
import os
import sys
import time
from functools import partial
from pathlib import Path

import cv2
import h5py
import librosa
import monai
import nibabel
import numpy as np
import soundfile
import soxr
import torch
import torchaudio
import transformers
from comparing import Each, assert_same, hits_in, said_by, spoil, states
from librosa import load
from PIL import Image
from scipy import signal
from torchcodec.decoders import VideoDecoder
from torchcodec.transforms import RandomCrop
from torchvision.io import decode_image, decode_jpeg, read_file
from transformers import CLIPImageProcessor, DetrImageProcessor, WhisperFeatureExtractor

from loaderbench_runtime import faster
from loaderbench_runtime.speedup.cache import calls

calls._HIT_S, calls._HIT_BYTES_PER_S = 0, float("inf")  # so that no test depends on a clock
calls.LATER_EVERY = 10**9


def noise(seed, *shape):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def picture(path, seed):
    Image.fromarray(noise(seed, 120, 150, 3)).save(path)


def sound(path, seed):
    soundfile.write(path, noise(seed, 24000, 2) / 300, 24000)


def archive(path, seed):
    large = np.asfortranarray(noise(seed, 200, 200, 120))  # which is mapped
    np.savez_compressed(path, large=large // 128, small=noise(seed, 9, 9).astype(">f4"))


def hdf5(path, seed):
    with h5py.File(path, "w") as file:
        file.create_dataset("scans", data=noise(seed, 3, 40, 40), compression="gzip")


def volume(path, seed):
    nibabel.save(nibabel.Nifti1Image(noise(seed, 20, 24, 18).astype("int16"), np.eye(4)), path)


def video(path, seed):
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"mp4v"), 10, (64, 48))
    for frame in noise(seed, 12, 48, 64, 3):
        writer.write(frame)
    writer.release()


def rgb(path):
    return Image.open(path).convert("RGB")


def mono(path):
    return soundfile.read(path, dtype="float32")[0][:, 0].copy()


def from_hdf5(path, row):
    with h5py.File(path) as file:
        return file["scans"][row]


def from_memory(path, start):
    return soundfile.read(file := io.BytesIO(Path(path).read_bytes()), start=start), file.tell()


def with_setting(processor, name, value):
    setattr(processor, name, value)
    return processor


def monai_steps(path, spacing, known={}):  # noqa: B006
    steps = monai.transforms
    if spacing not in known:
        fixed = [steps.LoadImaged("image"), steps.EnsureChannelFirstd("image")]
        fixed += [steps.Orientationd("image", "LPS"), steps.Spacingd("image", spacing)]
        known[spacing] = steps.Compose([*fixed, steps.RandFlipd("image", 0.5, 0)])
    sample = known[spacing].set_random_state(1)({"image": path, "age": 40})
    return sample, known[spacing].inverse(sample)["image"].as_tensor()


CLIP, WHISPER = CLIPImageProcessor(), WhisperFeatureExtractor()
JPEG, PNG, WAV = ("jpg", picture), ("png", picture), ("wav", sound)
VIDEO, NIFTI = ("mp4", video), ("nii.gz", volume)
CALLS = {
    "opencv_imread": (JPEG, lambda p, s: cv2.imread(p, s), 1, 0),
    "opencv_imdecode": (PNG, lambda p, s: cv2.imdecode(np.fromfile(p, "u1"), flags=s), 1, 0),
    "opencv_resize": (
        JPEG,
        lambda p, s: cv2.resize(cv2.imread(p), (70, 50), interpolation=s),
        2,
        3,
    ),
    "torchvision_decode_image": (JPEG, lambda p, s: decode_image(p, mode=s), "RGB", "GRAY"),
    "torchvision_decode_jpeg": (JPEG, lambda p, s: decode_jpeg(read_file(p), s), "RGB", "GRAY"),
    "pillow": (PNG, lambda p, s: rgb(p).crop((0, 0, 50, 50)), 0, 0),
    "soundfile": (WAV, lambda p, s: soundfile.read(p, dtype=s), "float32", "int16"),
    "soundfile_from_memory": (WAV, from_memory, 0, 9),
    "librosa_load": (WAV, lambda p, s: load(p, sr=s), 16000, 8000),
    "librosa_resample": (WAV, lambda p, s: librosa.resample(mono(p), orig_sr=3, target_sr=s), 2, 1),
    "soxr": (WAV, lambda p, s: soxr.resample(soundfile.read(p)[0], 24000, s), 16000, 8000),
    "scipy": (WAV, lambda p, s: signal.resample_poly(mono(p), s, 3), 2, 1),
    "torchaudio_load": (WAV, lambda p, s: torchaudio.load(p, channels_first=s), True, False),
    "torchaudio_resample": (
        WAV,
        lambda p, s: torchaudio.transforms.Resample(3, s)(torch.from_numpy(mono(p))),
        *(2, 1),
    ),
    "npz": (("npz", archive), lambda p, s: np.load(p)[s], "large", "small"),
    "hdf5": (("h5", hdf5), from_hdf5, 1, (1, slice(4, 30))),
    "nibabel": (NIFTI, lambda p, s: nibabel.load(p).dataobj[s], ..., 3),
    "monai": (NIFTI, monai_steps, 1.3, 1.4),
    "frames_at": (VIDEO, lambda p, s: VideoDecoder(p).get_frames_at([7, s, 7]), 2, 3),
    "frames_in_range": (VIDEO, lambda p, s: VideoDecoder(p).get_frames_in_range(1, 9, s), 2, 3),
    "frames_played_at": (VIDEO, lambda p, s: VideoDecoder(p).get_frames_played_at([s]), 0.1, 0.3),
    "frame_at": (VIDEO, lambda p, s: VideoDecoder(p).get_frame_at(s), 4, 5),
    "frames_by_slice": (
        VIDEO,
        lambda p, s: ((clip := VideoDecoder(p, dimension_order=s))[2:5], clip[6]),
        *("NCHW", "NHWC"),
    ),
    "feature_extractor": (
        WAV,
        lambda p, s: with_setting(WHISPER, "padding_value", s)(mono(p), sampling_rate=16000),
        *(0.0, 0.5),
    ),
    "image_processor": (
        JPEG,
        lambda p, s: with_setting(CLIP, "image_mean", s)(Image.open(p), return_tensors="pt"),
        *((0.5, 0.5, 0.5), (0.5, 0.5, 0.4)),
    ),
    "image_processor_on_a_batch": (
        JPEG,
        lambda p, s: CLIP(images=[rgb(p), rgb(p).rotate(90, expand=True)], return_tensors=s),
        *("pt", None),
    ),
    "image_processor_that_pads": (
        JPEG,
        lambda p, s: DetrImageProcessor(size=s)([rgb(p), rgb(p).rotate(90, expand=True)]),
        *({"shortest_edge": 64, "longest_edge": 99}, {"shortest_edge": 60, "longest_edge": 99}),
    ),
}
LIBRARIES = cv2, librosa, monai, nibabel, np, soundfile, soxr, torchaudio, transformers, h5py
VERSIONED = [*LIBRARIES, *map(sys.modules.get, ("PIL", "scipy", "torchcodec", "torchvision"))]


def contract(folder, name):
    (suffix, write), call, setting, other_setting = CALLS[name]
    path = str(folder / f"{name}.{suffix}")
    plain = Each(lambda each: call(path, each))
    fast = faster(plain, cache_gb=0.2, pixels="exact")

    def misses(setting):
        """Every result is the library's, even after the last one was changed in place."""
        wanted, before = plain[setting], states()
        hits, count, got = hits_in(fast, setting)
        assert_same(wanted, got)
        assert (count > 0, states()) == (True, before)
        spoil(got)
        return count - hits

    def is_relearnt(setting):
        time.sleep(0.02)  # a file that was written within this tick of the clock is not kept
        counts = [misses(setting) for _ in range(4)]
        return counts[0] > 0 and counts[2:] == [0, 0]

    write(path, 1)
    assert is_relearnt(setting)
    assert setting == other_setting or is_relearnt(other_setting)
    written = os.stat(path)
    write(path, 2)
    os.utime(path, ns=(written.st_atime_ns, written.st_mtime_ns))
    assert is_relearnt(setting)
    write(other := str(folder / f"other.{suffix}"), 3)
    os.replace(other, path)
    assert is_relearnt(setting)
    for library in VERSIONED:
        if library is not np or name == "npz":
            library.__version__ += ".post1"
    assert is_relearnt(setting)


def case_a_call_that_draws_is_never_kept(folder):
    sound(path := folder / "dithered.wav", 0)
    dithering, wave = WhisperFeatureExtractor(dither=0.1), mono(path)
    fast = faster(plain := Each(lambda _n: dithering(wave, sampling_rate=16000)), cache_gb=0.1)
    for number in (0, 1, 1, 2):
        torch.manual_seed(number)
        wanted, after = plain[0], states()
        torch.manual_seed(number)
        hits, _count, got = hits_in(fast, 0)
        assert_same(wanted, got)
        assert (hits, states()) == (0, after)


def case_the_user_s_code_within_a_library_s_call_always_runs(folder):
    class Own(CLIPImageProcessor):
        def resize(self, *arguments, **keywords):
            ran.append("resize")
            return super().resize(*arguments, **keywords)

    volume(scan := folder / "own.nii.gz", 0)
    own, ran, steps = Own(), [], monai.transforms
    steps = steps.Compose([steps.LoadImage(), steps.Lambda(lambda x: ran.append("step") or x)])
    fast = faster(
        Each(lambda _n: (own(rgb(folder / "photos/a/00.jpg")), steps(scan))), cache_gb=0.1
    )
    for number in range(4):
        fast[number]
    assert ran == ["resize", "step"] * 4


def case_what_follows_a_random_step_does_not_fill_it(folder):
    def make(number):
        image = cv2.cvtColor(cv2.imread(paths[number]), cv2.COLOR_BGR2RGB)
        side, quality = next(sides), [cv2.IMWRITE_JPEG_QUALITY, 50]
        fixed = cv2.resize(image, (40, 40))
        if is_random:
            cv2.resize(image, (side, side))
            cv2.resize(image[:, :side], (300, 300))
            cv2.imdecode(cv2.imencode(".jpg", image[:, :side], quality)[1], 1)
        return fixed

    paths, sides = sorted(map(str, folder.glob("photos/*/*"))), iter(range(50, 199))
    sizes = []
    for is_random in (False, True):
        fast = faster(Each(make), cache_gb=0.1 + 1e-9 * is_random)
        hits = [sum(hits_in(fast, n)[0] for n in range(12)) for _epoch in range(3)]
        assert hits == [0, 24, 24]
        sizes.append(fast._faster_shortcuts.store.used_bytes())
    assert sizes[0] == sizes[1]


def case_a_collate_function_s_batches_are_remembered_image_by_image(folder):
    def collate(paths):
        return CLIP(images=[rgb(each) for each in paths], return_tensors="pt")["pixel_values"]

    def epochs(loader):
        torch.manual_seed(0)
        return [list(loader) for _epoch in range(3)]

    paths = sorted(folder.glob("photos/*/*"))
    loader = torch.utils.data.DataLoader(paths, 4, True, num_workers=2, collate_fn=collate)
    got, said = said_by(lambda: epochs(faster(loader, cache_gb=0.1)))
    assert_same(epochs(loader), got)
    assert "in the second epoch, the cache answered 24 of 24 calls (100%)" in said, said
    assert "sped up nothing" not in said


def case_fresh_workers_find_all_fixed_steps_of_a_compose(folder):
    for number in range(4):
        volume(folder / f"scan{number}.nii.gz", number)
    steps, keys = monai.transforms, ["image"]
    fixed = [steps.LoadImaged(keys), steps.EnsureChannelFirstd(keys), steps.Spacingd(keys, 1.3)]
    fixed += [steps.CropForegroundd(keys, "image"), steps.ResizeWithPadOrCropd(keys, (16,) * 3)]
    scans = [{"image": each} for each in folder.glob("scan*")]
    dataset = monai.data.Dataset(scans, steps.Compose([*fixed, steps.NormalizeIntensityd(keys)]))
    loader = monai.data.DataLoader(dataset, batch_size=2, num_workers=2)
    fast = faster(loader, cache_gb=0.1)
    got, said = said_by(lambda: [list(fast) for _epoch in range(3)])
    for one, other in zip(loader, got[2], strict=True):
        assert_same(one["image"].as_tensor(), other["image"].as_tensor())
        assert_same(one["image"].meta, other["image"].meta)
    assert "answered 4 of 4 calls" in said, said


def case_what_may_change_unseen_is_computed_each_time(folder):
    def opened_before_a_change():
        picture(bitmap, 98)
        image = Image.open(bitmap)
        picture(bitmap, 99)
        time.sleep(0.02)
        return image.convert("RGB"), rgb(bitmap)

    wav, png, bitmap = (str(folder / f"changing.{each}") for each in ("wav", "png", "bmp"))
    video(clip := str(folder / "cropped.mp4"), 0)
    made = [
        lambda: soundfile.read(os.fsencode(wav)),
        lambda: CLIP(png),
        lambda: VideoDecoder(clip, transforms=[RandomCrop((16, 16))]).get_frames_at([1, 2]),
        opened_before_a_change,
    ]
    fast = faster(plain := Each(lambda number: made[number]()), cache_gb=0.1)
    for version in range(4):
        sound(wav, version)
        picture(png, version)
        time.sleep(0.02)
        for number in range(len(made)):
            torch.manual_seed(version)
            wanted = plain[number]
            torch.manual_seed(version)
            assert_same(wanted, fast[number])


def case_errors_and_arrays_to_write_into_are_the_library_s(folder):
    def outcome(number):
        try:
            return failing[number]()
        except Exception as error:
            return type(error).__name__, str(error)

    def written_into():
        soundfile.read(path, out=(out := np.zeros((24000, 2))))
        return out

    sound(path := str(folder / "sound.wav"), 0)
    video(short := str(folder / "short.mp4"), 0)
    (cut := folder / "cut.jpg").write_bytes((folder / "photos/a/00.jpg").read_bytes()[:3000])
    failing = [
        written_into,
        lambda: cv2.imread(str(folder / "missing.jpg")),
        lambda: cv2.resize(noise(0, 9, 9), (0, 0)),
        lambda: soundfile.read(str(cut)),
        lambda: decode_image(path),
        lambda: CLIP(Image.open(cut)),
        lambda: VideoDecoder(short).get_frames_at([1, 999]),
        lambda: VideoDecoder(short)[999],
        lambda: VideoDecoder(short)[-1],
    ]
    fast = faster(Each(outcome), cache_gb=0.1)
    for number in [*range(len(failing))] * 3:
        assert_same(outcome(number), fast[number])


globals().update({f"case_{name}": partial(contract, name=name) for name in CALLS})
