"""What `convert` makes of text and of files of tokens."""

import io
import json
import struct

import numpy as np
import pytest

from images import write_files
from loaderbench.errors import UserError
from loaderbench_runtime.text.ids import ids_in
from prepared import converted

TOKENS = np.random.default_rng(0).integers(1, 50_000, 300)


def tokens_in(source, dest, *options):
    description, stored = converted(source, dest, "--length", 64, *options)
    names = sorted(stored, key=lambda name: int(name.rpartition("#")[2]))
    return description, [n for name in names for n in ids_in(stored[name].image).tolist()]


def documents(word):
    return "".join(json.dumps({"text": word}) + "\n" for _n in range(3))


def test_byte_tokens_must_be_asked_for_and_the_end_token_can_be_named(tmp_path):
    source = write_files(tmp_path / "in", {"a.jsonl": documents("ab")})
    with pytest.raises(UserError, match="add --tokenizer bytes"):
        tokens_in(source, tmp_path / "out")
    description, ids = tokens_in(source, tmp_path / "out", "--tokenizer", "bytes", "--end-token", 0)
    assert (description["tokenization"], ids) == (
        {"tokenizer": "bytes", "end_token": 0},
        [97, 98, 0] * 3,
    )


@pytest.mark.parametrize("held_out", ["dev", "eval", "validation", "test", "holdout"])
def test_held_out_text_never_joins_training_and_can_be_selected(tmp_path, held_out):
    files = {"train.jsonl": documents("t"), f"{held_out}.jsonl": documents("h")}
    source, options = write_files(tmp_path / "in", files), ["--tokenizer", "bytes"]
    assert set(tokens_in(source, tmp_path / "train", *options)[1]) == {ord("t"), 256}
    split = held_out.replace("validation", "val")
    assert set(tokens_in(source, tmp_path / "other", *options, "--split", split)[1]) == {
        ord("h"),
        256,
    }


def llm_c(magic, version, kind):
    header = np.zeros(256, np.int32)
    header[:3] = magic, version, len(TOKENS)
    return {"web_train_000001.bin": header.tobytes() + TOKENS.astype(kind).tobytes()}


def megatron(code, kind):
    sizes, width = np.array([100, 200], np.int32), np.dtype(kind).itemsize
    index = b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, code, 2, 3) + sizes.tobytes()
    index += np.array([0, 100 * width], np.int64).tobytes() + np.arange(3, dtype=np.int64).tobytes()
    return {"web_text_document.bin": TOKENS.astype(kind).tobytes(), "web_text_document.idx": index}


@pytest.mark.parametrize(
    "files",
    [
        llm_c(20240520, 1, np.uint16),
        llm_c(20240801, 7, np.uint32),
        megatron(8, np.uint16),
        megatron(4, np.int32),
    ],
    ids=["llm.c for GPT-2", "llm.c for Llama", "Megatron in 16 bits", "Megatron in 32 bits"],
)
def test_a_file_of_tokens_is_read_by_its_header_or_its_index(tmp_path, files):
    assert tokens_in(write_files(tmp_path / "in", files), tmp_path / "out")[1] == TOKENS.tolist()


def test_a_file_of_tokens_that_is_cut_off_is_refused(tmp_path):
    files = {name: data[:-10] for name, data in llm_c(20240520, 1, np.uint16).items()}
    with pytest.raises(UserError, match="is cut off"):
        tokens_in(write_files(tmp_path / "in", files), tmp_path / "out")


def saved(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize(
    "files",
    [
        {f"{('ill', 'well')[n % 2]}/{n}.npy": saved(TOKENS.reshape(15, 20)) for n in range(20)},
        {"features.npy": saved(TOKENS / 7)},
        {"volume.npy": saved(TOKENS.reshape(3, 10, 10))},
    ],
    ids=["in class folders", "floats", "three axes"],
)
def test_arrays_that_are_no_tokens_are_refused(tmp_path, files):
    with pytest.raises(UserError, match=r"tokens|whole numbers"):
        tokens_in(write_files(tmp_path / "in", files), tmp_path / "out", "--accept-loss")
