"""`faster` with other libraries. Each case imports its own, and runs where that is installed."""

import os
import tarfile

import torch
from comparing import ROUNDED, compared, epoch, held_against, levels_apart, said_by, seed, tutorial
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder
from torchvision.datasets.folder import default_loader

from loaderbench_runtime import faster
from loaderbench_runtime.speedup.stand_ins import shortcuts_of


def hugging_face(folder, transform):
    import datasets

    paths = sorted(folder.glob("photos/*/*"))
    columns = {
        "image": [{"bytes": p.read_bytes(), "path": None} for p in paths],
        "label": [0, 1] * 6,
    }
    return (
        datasets.Dataset.from_dict(columns)
        .cast_column("image", datasets.Image())
        .with_transform(
            lambda rows: {
                "pixel_values": [transform(each.convert("RGB")) for each in rows["image"]],
                "labels": rows["label"],
            }
        )
    )


def case_datasets(folder):
    levels, said = compared(DataLoader(hugging_face(folder, tutorial()), 5, True, num_workers=1))
    assert ("decoding" in said, 0 < levels < ROUNDED) == (True, True), said


def case_webdataset(folder):
    import webdataset

    with tarfile.open(shard := folder / "shard.tar", "w") as tar:
        for number, path in enumerate(sorted(folder.glob("photos/*/*"))):
            tar.add(path, f"{number}.jpg")

    def stream(buffer):
        samples = webdataset.WebDataset(str(shard), shardshuffle=False).shuffle(buffer)
        return (
            samples.decode("pil").to_tuple("jpg", "__key__").map_tuple(tutorial(), int).batched(4)
        )

    assert "decoding" in said_by(lambda: list(faster(stream(100))))[1]
    levels, said = compared(webdataset.WebLoader(stream(0), batch_size=None, num_workers=1))
    assert ("decoding" in said, 0 < levels < ROUNDED) == (True, True), said


def case_torchdata(folder):
    from torchdata.stateful_dataloader import StatefulDataLoader

    class Counting(torch.utils.data.IterableDataset):
        place, photos = 0, ImageFolder(folder / "photos", tutorial())

        def __iter__(self):
            while self.place < 12:
                self.place += 1
                yield self.photos[self.place - 1][0], self.place

        def state_dict(self):
            return {"place": self.place}

        def load_state_dict(self, state):
            self.place = state["place"]

    first, second = (faster(StatefulDataLoader(Counting(), 4, num_workers=1)) for _ in range(2))
    next(iter(first))
    second.load_state_dict(first.state_dict())
    assert shortcuts_of(second.dataset)
    assert [n for _images, places in second for n in places.tolist()] == list(range(5, 13))


def case_timm(folder):
    from timm.data import create_loader, create_transform

    recipe = {"is_training": True, "auto_augment": "rand-m9-mstd0.5", "interpolation": "bicubic"}
    dataset = ImageFolder(folder / "photos", create_transform(128, **recipe, re_prob=0.5))
    assert max(held_against(dataset, faster(dataset, pixels="exact"))) == 0
    said = said_by(lambda: held_against(dataset, faster(dataset)))[1]
    assert ("resizing" in said, "turned" in said) == (True, False), said

    def loader(**options):
        photos = ImageFolder(folder / "photos")
        return create_loader(photos, 128, 4, num_workers=1, device=torch.device("cpu"), **options)

    for use_prefetcher in (True, False):
        levels, said = compared(loader(use_prefetcher=use_prefetcher, persistent_workers=False))
        assert (0 < levels < ROUNDED, "decoding" in said) == (True, True), (levels, said)
    next(iter(started := loader(use_multi_epochs_loader=True, is_training=True)))
    fast, said = said_by(lambda: faster(started))
    assert (fast is started, "has started already" in said) == (True, True), said


def model():
    seed(0)
    return torch.nn.Sequential(
        torch.nn.AdaptiveAvgPool2d(2), torch.nn.Flatten(), torch.nn.Linear(12, 2)
    )


def case_accelerate(folder):
    from accelerate import Accelerator

    prepare = Accelerator(cpu=True).prepare
    loader = DataLoader(ImageFolder(folder / "photos", tutorial()), 4, True, num_workers=1)
    wanted = epoch(prepare(loader))
    for fast in (prepare(faster(loader)), faster(prepare(loader))):
        assert 0 < levels_apart(wanted, epoch(fast)) < ROUNDED


def case_a_stream_that_accelerate_shards(folder):
    import datasets
    from accelerate.data_loader import prepare_data_loader

    paths = [str(each) for each in sorted(folder.glob("photos/*/*")) * 2]
    stream = datasets.Dataset.from_dict({"path": paths}).to_iterable_dataset(4)
    stream = stream.map(lambda row: {"path": 0, "x": tutorial()(default_loader(row["path"]))})

    def of_one_rank(loader):
        return prepare_data_loader(loader, num_processes=2, process_index=1)

    wanted = epoch(of_one_rank(loader := DataLoader(stream, 4)))
    got, said = said_by(lambda: epoch(of_one_rank(faster(loader))))
    assert (len(got), 0 < levels_apart(wanted, got) < ROUNDED, "decoding" in said) == (
        3,
        True,
        True,
    )


def case_lightning(folder):
    import lightning

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.model = model()

        def train_dataloader(self):
            return faster(DataLoader(ImageFolder(folder / "photos", tutorial()), 3, num_workers=1))

        def training_step(self, batch, _number):
            dataset = self.trainer.train_dataloader.dataset
            with (folder / f"rank{self.global_rank}").open("a") as notes:
                print(len(batch[1]), bool(shortcuts_of(dataset)), file=notes)
            return torch.nn.functional.cross_entropy(self.model(batch[0]), batch[1])

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    lightning.Trainer(
        accelerator="cpu",
        devices=2,
        strategy="ddp_fork",
        max_epochs=1,
        default_root_dir=folder,
        **quiet,
    ).fit(Module())
    assert [(folder / f"rank{n}").read_text() for n in (0, 1)] == ["3 True\n" * 2] * 2


def case_transformers(folder):
    from transformers import Trainer, TrainingArguments

    class Classifier(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = model()

        def forward(self, pixel_values, labels):
            return {"loss": torch.nn.functional.cross_entropy(self.model(pixel_values), labels)}

    def loss(dataset):
        arguments = TrainingArguments(
            str(folder / "trainer"),
            use_cpu=True,
            report_to=[],
            save_strategy="no",
            remove_unused_columns=False,
        )
        return Trainer(Classifier(), arguments, train_dataset=dataset).train().training_loss

    dataset = hugging_face(folder, tutorial())
    assert 0 < abs(loss(dataset) - loss(faster(dataset))) < 1e-3
