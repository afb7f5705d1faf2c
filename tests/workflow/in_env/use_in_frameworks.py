"""Runs the recipes of docs/switch.md on two ranks, through a checkpoint, and prints the ids.

Arguments: that page, then pairs of an exported file and a dataset in which each sample has a
class of its own.
"""

import json
import multiprocessing
import os
import re
import runpy
import socket
import sys
import tempfile
from functools import partial
from pathlib import Path

import accelerate
import lightning
import torch
import transformers
from lightning.pytorch.callbacks import ModelCheckpoint
from use_export import attempt

EPOCHS, CHECKPOINT_STEP = 3, 6  # of four steps an epoch
seen = []


class Model(torch.nn.Linear):
    def __init__(self):
        super().__init__(1, 1)

    def forward(self, pixel_values, labels):
        seen.append(labels.tolist())
        return {"loss": super().forward(pixel_values.float().mean()[None]).square().sum()}


class Module(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.model = Model()

    def training_step(self, batch, _index):
        return self.model(*batch)

    def validation_step(self, _batch, _index):
        pass

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0)


def in_lightning(page, resumes):
    saving = ModelCheckpoint(
        "lightning", "{step}", every_n_train_steps=CHECKPOINT_STEP, save_top_k=-1
    )
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=2,
        max_epochs=EPOCHS,
        logger=False,
        enable_progress_bar=False,
        callbacks=saving,
    )
    checkpoint = f"lightning/step={CHECKPOINT_STEP}.ckpt" if resumes else None
    trainer.fit(Module(), page["Data"](), ckpt_path=checkpoint, weights_only=True)


def in_accelerate(page, resumes):
    accelerator = accelerate.Accelerator(cpu=True)
    loader = page["training_loader"](accelerator)
    model = accelerator.prepare(Model())

    def step(*batch):
        accelerator.backward(model(*batch)["loss"])
        if len(seen) == CHECKPOINT_STEP and not resumes:
            accelerator.save_state("accelerate")

    page["train"](accelerator, loader, step, EPOCHS, "accelerate" if resumes else None)
    return sorted(page["validation_targets"](accelerator))


def in_the_trainer(page, resumes):
    arguments = transformers.TrainingArguments(
        "trainer",
        use_cpu=True,
        num_train_epochs=EPOCHS,
        per_device_train_batch_size=3,
        save_steps=CHECKPOINT_STEP,
        report_to=[],
        disable_tqdm=True,
    )
    checkpoint = f"trainer/checkpoint-{CHECKPOINT_STEP}" if resumes else None
    page["LoaderTrainer"](Model(), arguments).train(checkpoint)


def shared_out_twice(page):
    class Wrapped(torch.utils.data.IterableDataset):
        loader = page["build"](page["train_url"])

        def __iter__(self):
            return iter(self.loader)

    settings = accelerate.DataLoaderConfiguration(dispatch_batches=False)
    accelerator = accelerate.Accelerator(cpu=True, dataloader_config=settings)
    return len(list(accelerator.prepare(torch.utils.data.DataLoader(Wrapped(), 1))))


def in_a_rank(page, rank, port, results):
    os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE="2", LOCAL_WORLD_SIZE="2")
    os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=str(port))
    os.dup2(2, 1)
    found = {}
    for use in (in_lightning, in_accelerate, in_the_trainer):
        for resumes in (False, True):
            seen.clear()
            result = attempt(partial(use, page, resumes))
            found.setdefault(use.__name__, []).append({"batches": seen.copy(), "result": result})
            torch.distributed.barrier()
    results.put((rank, found | {"twice": attempt(partial(shared_out_twice, page))}))
    torch.distributed.barrier()


def run(code, file, url):
    build = partial(runpy.run_path(file)["build"], batch_size=3, workers=0)
    page = globals() | {"build": build, "train_url": url, "val_url": url}
    exec(code, page)
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    fork = multiprocessing.get_context("fork")
    results = fork.Queue()
    os.chdir(tempfile.mkdtemp(dir="."))
    for rank in (0, 1):
        fork.Process(target=in_a_rank, args=(page, rank, port, results)).start()
    return [found for _rank, found in sorted(results.get(timeout=200) for _rank in (0, 1))]


if __name__ == "__main__":
    recipes = Path(sys.argv[1]).read_text().partition("## In a framework")[2]
    code = "".join(re.findall(r"```python\n(.*?)```", recipes, re.DOTALL))
    assert transformers.Trainer  # imported once, before the forks
    print(
        json.dumps([run(code, *each) for each in zip(sys.argv[2::2], sys.argv[3::2], strict=True)])
    )
