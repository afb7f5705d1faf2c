"""Trains with unedited code from PyPI, and prints its share of waiting by a stopwatch of its own.

It runs the job that its argument names, in a folder with photos in train/ and val/.
"""

import json
import os
import sys
import time
from pathlib import Path

os.environ.update(
    YOLO_OFFLINE="true",
    YOLO_CONFIG_DIR=os.getcwd(),
    NO_ALBUMENTATIONS_UPDATE="1",
    WANDB_MODE="disabled",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_OFFLINE="1",
)

import numpy as np
import torch

EPOCHS = 3


class Stopwatch:
    def __init__(self):
        self.waited_s = self.stepped_s = 0.0
        self.start()

    def start(self, *_arguments):
        self._since = time.monotonic()

    def has_waited(self, *_arguments):
        self.waited_s += time.monotonic() - self._since
        self.start()

    def has_stepped(self, *_arguments):
        self.stepped_s += time.monotonic() - self._since
        self.start()

    def train(self, model, batches, loss_of, epochs=EPOCHS, validation=()):
        optimizer = torch.optim.SGD(model.parameters(), 1e-3)
        for _epoch in range(epochs):
            model.train()
            self.start()
            for batch in batches:
                self.has_waited()
                loss_of(batch).backward()
                optimizer.step()
                optimizer.zero_grad()
                self.has_stepped()
            self.has_waited()
            model.eval()
            with torch.no_grad():
                for batch in validation:
                    loss_of(batch)


def ultralytics(stopwatch):
    from ultralytics import YOLO, settings

    settings.update(sync=False)
    for split in ("train", "val"):
        for number, photo in enumerate(sorted(Path(split).glob("*/*"))):
            for kind in ("images", "labels"):
                Path("set", kind, split).mkdir(parents=True, exist_ok=True)
            Path("set/images", split, f"{number}.jpg").write_bytes(photo.read_bytes())
            boxes = (f"{n % 2} 0.{3 + n} 0.5 0.3 0.4\n" for n in range(1 + number % 4))
            Path("set/labels", split, f"{number}.txt").write_text("".join(boxes))
    data = {"path": os.path.abspath("set"), "train": "images/train", "val": "images/val"}
    Path("set.yaml").write_text(json.dumps(data | {"names": ["a", "b"]}))
    sys.modules["ultralytics.data.utils"].check_font = lambda *_: None  # which it would download
    model = YOLO("yolo11n.yaml")
    model.add_callback("on_train_epoch_start", stopwatch.start)
    model.add_callback("on_train_batch_start", stopwatch.has_waited)
    model.add_callback("on_train_batch_end", stopwatch.has_stepped)
    options = {"imgsz": 96, "batch": 4, "nbs": 4, "close_mosaic": 1, "plots": False, "amp": False}
    model.train(data="set.yaml", epochs=EPOCHS, device="cpu", project=os.getcwd(), **options)


def timm(stopwatch):
    import timm.data

    def loader(split, **options):
        dataset = timm.data.create_dataset("", split)
        cpu = torch.device("cpu")
        return timm.data.create_loader(
            dataset, (3, 160, 160), 8, num_workers=1, device=cpu, **options
        )

    model = timm.create_model("test_convnext", num_classes=2)
    batches = loader(
        "train", is_training=True, auto_augment="rand-m9", re_prob=0.9, re_mode="pixel"
    )
    loss = torch.nn.functional.cross_entropy
    stopwatch.train(
        model, batches, lambda batch: loss(model(batch[0]), batch[1]), 20, loader("val")
    )


def trl(stopwatch):
    import datasets
    import tokenizers
    import transformers
    from trl import SFTConfig, SFTTrainer

    words = tokenizers.models.WordLevel({f"w{n}": n for n in range(500)}, "w3")
    core = tokenizers.Tokenizer(words)
    core.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, pad_token="w0", eos_token="w2"
    )
    draws = np.random.default_rng(0)
    texts = [
        " ".join(f"w{n}" for n in draws.integers(5, 500, 50 + row % 9)) + " " for row in range(288)
    ]
    rows = datasets.Dataset.from_dict({"text": texts})
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
    }
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=500, **sizes))
    config = SFTConfig(
        "out", use_cpu=True, bf16=False, num_train_epochs=EPOCHS, per_device_train_batch_size=4,
        gradient_accumulation_steps=16, eval_strategy="epoch", save_strategy="no", report_to=[],
    )  # fmt: skip
    trainer = SFTTrainer(
        model,
        config,
        train_dataset=rows.select(range(256)),
        eval_dataset=rows.select(range(256, 288)),
        processing_class=tokenizer,
    )
    fetch = trainer.get_batch_samples

    def timed(*arguments):
        stopwatch.start()
        batches = fetch(*arguments)
        stopwatch.has_waited()
        return batches

    trainer.get_batch_samples, callback = timed, transformers.TrainerCallback()
    callback.on_step_end = lambda *_arguments, **_options: stopwatch.has_stepped()
    trainer.add_callback(callback)
    trainer.train()


def monai(stopwatch):
    import nibabel
    from monai import data, losses, networks
    from monai import transforms as t

    files, keys = [], ["image", "label"]
    for number in range(24):
        image, label = data.create_test_image_3d(
            64, 64, 64, rad_max=15, num_seg_classes=1, noise_max=0.3
        )
        files.append({key: f"{key}{number}.nii.gz" for key in keys})
        for key, volume in zip(keys, (image, label.astype(np.uint8)), strict=True):
            nibabel.save(nibabel.Nifti1Image(volume, np.eye(4)), files[-1][key])
    fixed = [t.LoadImaged(keys, ensure_channel_first=True), t.ScaleIntensityd("image")]
    drawn = [t.RandSpatialCropd(keys, (32,) * 3), t.RandFlipd(keys, 0.5)]
    batches = data.DataLoader(
        data.Dataset(files[:20], t.Compose(fixed + drawn)), 2, batch_size=2, shuffle=True
    )
    validation = data.DataLoader(data.Dataset(files[20:], t.Compose(fixed)))
    model, dice = networks.nets.UNet(3, 1, 1, (4, 8), (2,)), losses.DiceLoss(sigmoid=True)
    stopwatch.train(
        model, batches, lambda e: dice(model(e["image"]), e["label"]), validation=validation
    )


def bare_loop(stopwatch):
    np.random.default_rng(0).integers(500, size=10**6).astype(np.uint16).tofile("train.bin")

    def get_batch():
        stopwatch.has_stepped()
        tokens = np.memmap("train.bin", np.uint16, "r")
        starts = torch.randint(len(tokens) - 17, (96,))
        x = torch.stack([torch.from_numpy(tokens[n : n + 16].astype(np.int64)) for n in starts])
        y = torch.stack([torch.from_numpy(tokens[n + 1 : n + 17].astype(np.int64)) for n in starts])
        stopwatch.has_waited()
        return x, y

    model = torch.nn.Sequential(torch.nn.Embedding(500, 16), torch.nn.Linear(16, 500))
    optimizer, (x, y) = torch.optim.AdamW(model.parameters()), get_batch()
    vars(stopwatch).update(waited_s=0, stepped_s=0)
    for step in range(1000):
        loss = torch.nn.functional.cross_entropy(model(x).flatten(0, 1), y.flatten())
        x, y = get_batch()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if step % 100 == 0:
            time.sleep(0.1)  # as for a checkpoint


if __name__ == "__main__":
    globals()[sys.argv[1]](stopwatch := Stopwatch())
    print("wait_share", stopwatch.waited_s / (stopwatch.waited_s + stopwatch.stepped_s))
