"""Loaders whose work is mostly the same in every epoch. Each takes the benchmark's folder.

That holds `photos`, `videos` and `digits`. `prepare` makes the other data there.
"""

import os
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pipelines import DEVIATION, MEAN, WORKERS
from torch.utils.data import DataLoader
from torchvision.io import decode_image
from torchvision.transforms import v2

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
FLOATS = v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, DEVIATION)
PARTS, SCAN, PATCH = ("image", "label"), (192, 192, 128), 96


def prepare(folder: Path) -> None:
    import nibabel
    import soundfile
    import soxr

    draws = np.random.default_rng(0)
    digits = [soundfile.read(each)[0] for each in sorted(folder.glob("digits/*/*.wav"))]
    for number in range(128):
        spoken = np.concatenate([digits[n] for n in draws.permutation(len(digits))[:14]])
        soundfile.write(folder / f"{number}.mp3", soxr.resample(spoken, 8000, 48000), 48000)
    for number in range(8):
        coarse = torch.from_numpy(draws.random((1, 1, 9, 9, 6)))
        field = torch.nn.functional.interpolate(coarse, SCAN, mode="trilinear")[0, 0].numpy()
        scan = {"image": draws.normal(900 * field, 20).astype("i2"), "label": np.uint8(field > 0.7)}
        np.savez_compressed(folder / f"{number}.npz", **scan)
        for part in PARTS:
            nibabel.Nifti1Image(scan[part], np.eye(4)).to_filename(
                folder / f"{part}{number}.nii.gz"
            )


class Files(torch.utils.data.Dataset):
    def __init__(self, paths: list[Path], read: Callable[[str], Any]) -> None:
        self.paths, self.read = sorted(map(str, paths)), read

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, number: int) -> Any:
        return self.read(self.paths[number])


def loader_of(paths: Any, read: Callable[[str], Any], batch_size: int, **options: Any) -> Any:
    return DataLoader(Files(paths, read), batch_size, True, num_workers=WORKERS, **options)


def opencv(folder: Path) -> Any:
    import albumentations as alb
    import cv2

    geometry = alb.SmallestMaxSize(160), alb.RandomCrop(128, 128), alb.HorizontalFlip()
    steps = alb.Compose(
        [*geometry, alb.RandomBrightnessContrast(), alb.Normalize(), alb.ToTensorV2()]
    )
    return loader_of(
        folder.glob("photos/*/*"),
        lambda path: steps(image=cv2.cvtColor(cv2.imread(path), cv2.COLOR_BGR2RGB))["image"],
        32,
        worker_init_fn=lambda _worker: steps.set_random_seed(torch.initial_seed() % 2**32),
    )


def tensors(folder: Path) -> Any:
    steps = v2.Compose([v2.RandomResizedCrop(224), v2.RandomHorizontalFlip(), *FLOATS])
    return loader_of(folder.glob("photos/*/*"), lambda path: steps(decode_image(path, "RGB")), 32)


def collated(folder: Path) -> Any:
    from PIL import Image
    from transformers import CLIPImageProcessor

    def collate(paths: list[str]) -> Any:
        images = [Image.open(each).convert("RGB") for each in paths]
        return processor(images, return_tensors="pt").pixel_values

    processor = CLIPImageProcessor()
    return loader_of(folder.glob("photos/*/*"), str, 16, collate_fn=collate)


def speech(folder: Path) -> Any:
    import soundfile
    import soxr
    from transformers import WhisperFeatureExtractor

    def features(path: str) -> Any:
        wave = soxr.resample(*soundfile.read(path, dtype="float32"), 16000)
        return extractor(wave, sampling_rate=16000).input_features[0]

    extractor = WhisperFeatureExtractor()  # type: ignore[no-untyped-call]
    return loader_of(folder.glob("*.mp3"), features, 8)


def clips(folder: Path) -> Any:
    from torchcodec.decoders import VideoDecoder

    def clip(path: str) -> Any:
        first = random.randrange(len(video := VideoDecoder(path)) - 32)
        return steps(video.get_frames_at([first + 4 * n for n in range(8)]).data)

    steps = v2.Compose([v2.RandomResizedCrop(224), *FLOATS])
    return loader_of(8 * list(folder.glob("videos/*/*")), clip, 4)


def arrays(folder: Path) -> Any:
    def patch(path: str) -> Any:
        starts = [random.randrange(side - PATCH) for side in SCAN]
        with np.load(path) as scan:
            image, label = (scan[p][tuple(slice(s, s + PATCH) for s in starts)] for p in PARTS)
        return image.astype("f4") / 1000, label.copy()

    return loader_of(4 * list(folder.glob("*.npz")), patch, 4)


def volumes(folder: Path, dataset: str = "Dataset") -> Any:
    from monai import data, transforms

    steps = [
        transforms.LoadImaged(PARTS),
        transforms.EnsureChannelFirstd(PARTS),
        transforms.ScaleIntensityRanged("image", 0, 1000, 0.0, 1.0, clip=True),
        transforms.Spacingd(PARTS, (1.3,) * 3, mode=("bilinear", "nearest")),
        transforms.RandSpatialCropd(PARTS, (PATCH,) * 3),
        transforms.RandFlipd(PARTS, 0.5, 0),
    ]
    files = [{part: f"{folder}/{part}{n}.nii.gz" for part in PARTS} for n in range(8)]
    scans = getattr(data, dataset)(files, transforms.Compose(steps))
    return data.DataLoader(scans, batch_size=2, shuffle=True, num_workers=WORKERS)


def volumes_in_cache_dataset(folder: Path) -> Any:
    return volumes(folder, "CacheDataset")


def ultralytics(folder: Path) -> Any:
    """Its own training dataset, with mosaics, on the photos with one made-up box each."""
    os.environ |= {"YOLO_OFFLINE": "1", "YOLO_CONFIG_DIR": str(folder)}
    from ultralytics.cfg import get_cfg
    from ultralytics.data import build_yolo_dataset

    (images := folder / "yolo/images").mkdir(parents=True, exist_ok=True)
    (labels := folder / "yolo/labels").mkdir(exist_ok=True)
    for path in sorted(folder.glob("photos/*/*"))[: 750 * (not any(images.iterdir()))]:
        (images / f"{path.stem}.jpg").write_bytes(path.read_bytes())
        (labels / f"{path.stem}.txt").write_text("0 0.5 0.5 0.4 0.4")
    names = {"names": {0: "thing"}, "channels": 3}
    dataset = build_yolo_dataset(get_cfg(overrides={"imgsz": 320}), str(images), 8, names)
    return DataLoader(dataset, 8, True, num_workers=WORKERS, collate_fn=dataset.collate_fn)
