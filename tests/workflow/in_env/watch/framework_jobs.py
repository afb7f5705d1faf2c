"""Jobs under Lightning, Accelerate, the Trainer and timm. As a script, it runs the one named."""

import os
import sys

import accelerate
import datasets
import lightning
import timm.data
import tokenizers
import torch
import transformers
from torch.utils import data
from torchdata.stateful_dataloader import StatefulDataLoader
from training import Rows, held_out, loader, noise, token_rows, train
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments


class Module(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(12, 1)

    def training_step(self, batch, _index):
        open("has-trained", "a").close()
        return self.layer(batch[0]).square().mean()

    def validation_step(self, batch, _index):
        self.layer(batch[0])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.01)


def healthy_lightning():
    ranks = int(os.environ.get("WORLD_SIZE", os.environ.get("DEVICES", 1)))
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    trainer = lightning.Trainer(accelerator="cpu", devices=ranks, max_epochs=2, **quiet)
    batches = loader(Rows(change=noise), 1, shuffle=True)
    validation = held_out()
    trainer.fit(Module(), batches, validation)


def under_accelerate(batches, validation):
    accelerator = accelerate.Accelerator(cpu=True)
    train(*accelerator.prepare(batches, validation))


def healthy_accelerate():
    under_accelerate(loader(Rows(101, noise), 1, shuffle=True), held_out())


def accelerate_splits_twice_on_ranks():
    accelerate.Accelerator(cpu=True)
    under_accelerate(loader(rows := Rows(), sampler=data.DistributedSampler(rows)), held_out())


def under_the_trainer(padding, labels=None):
    words = tokenizers.models.WordLevel({str(n): n for n in range(100)}, unk_token="1")
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer(words), eos_token="2", pad_token=padding
    )
    rows = datasets.Dataset.from_dict({"input_ids": token_rows(96)})
    plain = transformers.DataCollatorForLanguageModeling(tokenizer, mlm=False)
    collate = (
        (lambda some: (batch := dict(plain(some))) | {"labels": labels(batch)}) if labels else plain
    )
    Trainer(
        GPT2LMHeadModel(GPT2Config(vocab_size=100, n_embd=8, n_layer=1, n_head=1)),
        TrainingArguments(
            "out",
            use_cpu=True,
            num_train_epochs=2,
            eval_strategy="epoch",
            save_strategy="no",
            report_to=[],
        ),
        collate,
        rows.select(range(64)),
        rows.select(range(64, 96)),
    ).train()


def healthy_trainer():
    under_the_trainer(padding="0")


def trainer_pads_with_the_end_token():
    under_the_trainer(padding="2")


def trainer_shifts_twice():
    under_the_trainer(
        "0", lambda e: torch.nn.functional.pad(e["labels"][:, 1:], (0, 1), value=-100)
    )


def trainer_learns_padding():
    under_the_trainer("0", lambda batch: batch["input_ids"])


def healthy_timm():
    def build(split, **options):
        dataset = timm.data.create_dataset("", split)
        return timm.data.create_loader(
            dataset, (3, 32, 32), 4, num_workers=1, device=torch.device("cpu"), **options
        )

    batches = build("train", is_training=True, use_multi_epochs_loader=True, re_prob=0.2)
    validation = build("val")
    train(batches, validation)


def healthy_stateful():
    batches = StatefulDataLoader(Rows(change=noise), 8, shuffle=True, num_workers=1)
    for _batch in zip(range(5), batches, strict=False):
        state = batches.state_dict()
    batches.load_state_dict(state)
    train(batches, epochs=3)


def healthy_hugging_face_stream():
    rows = datasets.Dataset.from_dict({"number": range(128)}).to_iterable_dataset(4)
    stream = rows.shuffle(seed=0, buffer_size=16)
    train(loader(stream, 2, persistent_workers=True), tell=stream)


healthy_lightning_on_ranks, healthy_accelerate_on_ranks = healthy_lightning, healthy_accelerate
healthy_trainer_on_ranks = healthy_trainer

if __name__ == "__main__":
    globals()[sys.argv[1]]()
