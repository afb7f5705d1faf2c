"""Tokenising and packing text."""

import gzip
import io
import json
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from images import write_files
from loaderbench.errors import UserError
from loaderbench.sources.detection import list_source
from loaderbench.workloads.text.samples import prepare
from loaderbench_runtime.text.ids import ids_in
from loaderbench_runtime.text.tuned import Tuned
from prepared import Prepared, spec_of

DOCUMENTS = ["Café au lait.\r\nZwei, s'il vous plaît.", "naïve déjà vu"]
IDS = [n for text in DOCUMENTS for n in (*text.encode(), 256)]
LINES = "".join(
    json.dumps({"id": 1, "text": text}, ensure_ascii=False) + "\n" for text in DOCUMENTS
)


def saved(write, *arguments):
    write(output := io.BytesIO(), *arguments)
    return output.getvalue()


def parquet(**columns):
    return saved(lambda file: pq.write_table(pa.table(columns), file))


def sequences(folder, files, length=16, **settings):
    spec = spec_of(source=write_files(folder, files), **settings)
    spec.length = length
    listing = list_source(spec)
    (entries,) = (group() for group in listing.groups.values())
    return [listing.read(entry.place).tolist() for entry in entries], listing


def joined(folder, files, **settings):
    return [n for each in sequences(folder, files, **settings)[0] for n in each]


@pytest.mark.parametrize(
    "files",
    [
        *(
            {f"{n}.txt": text.encode(encoding) for n, text in enumerate(DOCUMENTS)}
            for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")
        ),
        {"a.jsonl": LINES, "README.md": "About it"},
        {"a.jsonl": "\ufeff" + LINES.replace("}\n", "}\r\n\r\n")},
        {"a.json.gz": gzip.compress(LINES.encode())},
        {"train.jsonl": LINES, "test.jsonl": '{"text": "held out"}'},
        {"a.parquet": parquet(url=["a", "b"], text=DOCUMENTS)},
        {"a.parquet": parquet(input_ids=[IDS[:5], IDS[5:]])},
        {"a.npy": saved(np.save, np.array(IDS, ">i8"))},
    ],
)
def test_every_form_gives_the_same_tokens(tmp_path, files):
    assert joined(tmp_path, files) == IDS


@given(st.lists(st.lists(st.integers(0, 2**32 - 1), min_size=1), min_size=1), st.integers(1, 40))
def test_every_token_is_packed_once_and_stored_intact(documents, length):
    lines = "\n".join(json.dumps({"tokens": each}) for each in documents)
    with tempfile.TemporaryDirectory() as folder:
        packed, _listing = sequences(Path(folder), {"a.jsonl": lines}, length)
    assert {len(each) for each in packed[:-1]} <= {length}
    stored = [prepare(np.array(each), "labels").encoded for each in packed]
    tuned = (Tuned().from_bytes(each, 0) for each in stored)
    wanted = [n for document in documents for n in document]
    assert [n for ids, count in tuned for n in ids[:count]] == wanted
    assert [n for each in stored for n in ids_in(each)] == wanted


@pytest.mark.parametrize("shift", range(4))
@pytest.mark.parametrize("line", ["雨の日\n", "雨の日"])
def test_a_long_file_is_read_wherever_its_characters_fall(tmp_path, line, shift):
    text = "a" * shift + line * 40_000
    assert joined(tmp_path, {"a.txt": text}, length=4096) == [*text.encode(), 256]


def test_a_split_that_is_not_there_is_refused(tmp_path):
    with pytest.raises(UserError, match="has no split 'val'"):
        joined(tmp_path, {"a.txt": "For training"}, split="val")


def test_raw_ids_are_as_wide_as_the_layout_says(tmp_path):
    files = {"a.bin": np.array([70_000, 3], "<u4").tobytes()}
    assert joined(tmp_path, files, layout="uint32") == [70_000, 3]
    assert joined(tmp_path, files, layout="uint16") == [4464, 1, 3, 0]


def test_the_user_s_tokenizer_neither_truncates_nor_pads(tmp_path):
    vocabulary = {f"w{n}": n for n in range(70_000)} | {"<|endoftext|>": 70_000}
    tokenizer = {
        "version": "1.0",
        "truncation": {
            "max_length": 2,
            "strategy": "LongestFirst",
            "stride": 0,
            "direction": "Right",
        },
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "w0"},
    }
    (path := tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    files = {"a.txt": "w1 w69999 w65536\nw7"}
    assert joined(tmp_path / "text", files, tokenizer=path) == [1, 69_999, 65_536, 7, 70_000]
    path.write_text("{}")
    with pytest.raises(UserError, match=r"is not a tokenizer\.json"):
        joined(tmp_path / "text", files, tokenizer=path)


def test_empty_documents_are_listed(tmp_path):
    files = {"a.jsonl": '{"text": "x"}\n{"text": ""}\n{"text": null}', "b.txt": ""}
    made = Prepared(source=write_files(tmp_path, files))
    assert list(made.skipped) == ["a.jsonl, line 2", "a.jsonl, line 3", "b.txt"]
    assert ids_in(*made.images).tolist() == [120, 256]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.jsonl": LINES + '{"text": "cut o'}, "a.jsonl, line 3: this is not valid JSON"),
        ({"a.jsonl": LINES + '{"body": "x"}'}, "line 3: it lacks 'text'"),
        ({"a.jsonl": '{"question": "a", "answer": "b"}'}, "`text_column: question` or"),
        ({"a.jsonl": '{"text": [{"role": "user"}]}'}, "must be text, or a list of ids"),
        ({"a.jsonl": '{"tokens": [3, -100]}'}, "its ids must be from 0"),
        ({"a.jsonl.gz": gzip.compress(LINES.encode())[:-12]}, "damaged or cut off"),
        ({"a.txt": "é\n".encode() * 200_000 + b"\xe9\n"}, "line 200001: this is not utf-8"),
        ({"a.bin": b"1234"}, "`layout: uint16` or"),
        ({"a.npy": saved(np.save, np.zeros(9))}, "whole numbers"),
        ({"a.npy": saved(np.save, np.arange(9))[:-8]}, "is cut off"),
        ({"a.npy": saved(np.save, np.arange(9)), "b.txt": "x"}, "both text"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, files, message):
    with pytest.raises(UserError, match=message):
        joined(tmp_path, files, length=2048)


def test_a_subset_reads_only_the_start_and_estimates_the_rest(tmp_path):
    files = {"a.txt": "A line of twenty-six bytes\n" * 400_000}
    found, listing = sequences(tmp_path, files | {"b.jsonl": "never read"}, 1000, samples=10)
    assert (len(found), listing.available) == (10, pytest.approx(10_800, rel=0.1))
