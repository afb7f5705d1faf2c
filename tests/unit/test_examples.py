"""Examples for fine-tuning: each whole and exact, from each kind of row and of file."""

import gzip
import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from images import write_files
from loaderbench.errors import UserError
from loaderbench.workflow.plan.config import load_config
from prepared import Prepared, converted

WORDS = ["?", "<end>", "user", "assistant", "who", "flew", "a", "bee"]
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "model": {"type": "WordLevel", "vocab": {w: n for n, w in enumerate(WORDS)}, "unk_token": "?"},
}
PLAIN = "{% for m in messages %}{{ m.role }} {{ m.content }} {{ eos_token }} {% endfor %}"
PLAIN += "{{ 'assistant ' if add_generation_prompt }}"
MARKED = (
    "{% for m in messages %}{{ m.role }} {% if m.role == 'user' %}{{ m.content }} {% else %}"
    "{% generation %}{{ m.content }} {{ eos_token }} {% endgeneration %}{% endif %}{% endfor %}"
)
ASKED, SAID = {"role": "user", "content": "who flew"}, {"role": "assistant", "content": "a bee"}
ROWS = [{"input_ids": [5, 70_000, n], "labels": [-100, 70_000, n]} for n in range(3)]


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def written(write):
    write(sink := pa.BufferOutputStream(), pa.Table.from_pylist(ROWS))
    return sink.getvalue().to_pybytes()


def write_arrow(sink, table):
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)


def examples_in(stored):
    return sorted(np.load(io.BytesIO(each)).T.tolist() for each in stored)


def model_with(tmp_path, template):
    config = {"eos_token": {"__type": "AddedToken", "content": "<end>"}, "chat_template": template}
    model = {"tokenizer.json": json.dumps(TOKENIZER), "tokenizer_config.json": json.dumps(config)}
    return write_files(tmp_path / "model", model)


def prepared(tmp_path, rows, template=None, **keys):
    source = write_files(tmp_path / "in", {"a.jsonl": json_lines(rows)})
    return Prepared(source=source, tokenizer=model_with(tmp_path, template), **keys)


def converted_chats(tmp_path, files, template, *options):
    source, model = write_files(tmp_path / "in", files), model_with(tmp_path, template)
    stored = converted(source, tmp_path / "out", "--tokenizer", model, *options)[1]
    return [
        [" ".join(WORDS[n] if n >= 0 else "_" for n in each) for each in example]
        for example in examples_in(each.image for each in stored.values())
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"a.jsonl": json_lines(ROWS)},
        {"a.json": json.dumps(ROWS, indent=2)},
        {"a.json": json.dumps(ROWS).encode("utf-16")},
        {"a.json.gz": gzip.compress(json.dumps(ROWS).encode())},
        {"a.jsonl.zst": pa.compress(json_lines(ROWS), "zstd", asbytes=True)},
        {"a.parquet": written(lambda sink, table: pq.write_table(table, sink))},
        {
            "train/data-00000-of-00001.arrow": written(write_arrow),
            "train/cache-0a1b.arrow": written(write_arrow),
            "train/state.json": "{}",
            "test/data-00000-of-00001.arrow": written(write_arrow),
        },
    ],
    ids=lambda files: min(files),
)
def test_ids_and_labels_are_found_and_kept_as_they_are(tmp_path, files):
    description, stored = converted(write_files(tmp_path / "in", files), tmp_path / "out")
    assert description["medium"] == "examples"
    found = examples_in(each.image for each in stored.values())
    assert found == [[row["input_ids"], row["labels"]] for row in ROWS]


@pytest.mark.parametrize(
    ("row", "template", "ids", "labelled"),
    [
        ({"text": "who flew"}, None, [4, 5, 1], [0, 1, 2]),
        ({"prompt": "who flew ", "completion": "a bee"}, None, [4, 5, 6, 7, 1], [2, 3, 4]),
        ({"messages": [ASKED, SAID]}, PLAIN, [2, 4, 5, 1, 3, 6, 7, 1], range(8)),
        ({"prompt": [ASKED], "completion": [SAID]}, PLAIN, [2, 4, 5, 1, 3, 6, 7, 1], [5, 6, 7]),
        ({"messages": [ASKED, SAID] * 2}, MARKED, [2, 4, 5, 3, 6, 7, 1] * 2, [4, 5, 6, 11, 12, 13]),
        ({"input_ids": [0, 4, 5], "attention_mask": [0, 1, 1]}, None, [4, 5], [0, 1]),
    ],
)
def test_a_row_gives_its_tokens_with_the_right_labels(tmp_path, row, template, ids, labelled):
    labels = [each if place in labelled else -100 for place, each in enumerate(ids)]
    found = prepared(tmp_path, [row], template, medium="examples")
    assert examples_in(found.images) == [[ids, labels]]


CALL = {"type": "function", "function": {"name": "bee", "arguments": {"who": "a"}}}
CALLS = (
    "{% for c in m.tool_calls %}{{ c.function.name }} {{ c.function.arguments.who }} {% endfor %}"
)
FORGETS_REASONING = PLAIN.replace(
    "{{ m.content }}", "{{ m.reasoning_content if loop.last }} {{ m.content }}"
)
SHAREGPT = [{"from": "human", "value": "who flew"}, {"from": "gpt", "value": "a bee"}]


@pytest.mark.parametrize(
    ("row", "template", "labels"),
    [
        ({"messages": [ASKED, SAID] * 2}, PLAIN, "_ _ _ _ _ a bee <end> _ _ _ _ _ a bee <end>"),
        ({"conversations": SHAREGPT}, PLAIN, "_ _ _ _ _ a bee <end>"),
        (
            {"messages": [ASKED, SAID | {"reasoning": "who"}] * 2},
            FORGETS_REASONING,
            "_ _ _ _ _ a bee <end> _ _ _ _ _ who a bee <end>",
        ),
        (
            {"messages": [ASKED, SAID], "chat_template_kwargs": {"tail": "flew"}},
            PLAIN.replace("{{ eos_token }}", "{{ tail }}"),
            "_ _ _ _ _ a bee flew",
        ),
        (
            {"messages": [ASKED, SAID], "tools": [CALL]},
            [
                {"name": "default", "template": PLAIN},
                {"name": "tool_use", "template": "{{ tools[0].function.name }} " + PLAIN},
            ],
            "_ _ _ _ _ _ a bee <end>",
        ),
    ],
)
def test_the_assistants_tokens_alone_can_be_the_labels(tmp_path, row, template, labels):
    files = {"a.jsonl": json_lines([row])}
    with pytest.raises(UserError, match="`--train-on assistant`"):
        converted_chats(tmp_path, files, template)
    assert converted_chats(tmp_path, files, template, "--train-on", "assistant")[0][1] == labels


def test_a_column_of_json_is_parsed_once(tmp_path):
    messages = [ASKED, {"role": "assistant", "content": "", "tool_calls": [CALL]}]
    texts = pa.array(list(map(json.dumps, messages)), pa.json_())
    table = pa.table({"messages": pa.ListArray.from_arrays([0, 2], texts)})
    files = {"a.parquet": written(lambda sink, _table: pq.write_table(table, sink))}
    template = PLAIN.replace("{{ m.content }} ", "{{ m.content }} " + CALLS)
    (found,) = converted_chats(tmp_path, files, template, "--train-on", "all")
    assert found == ["user who flew <end> assistant bee a <end>"] * 2


@pytest.mark.parametrize(
    ("answer", "template", "message"),
    [
        ({"content": [{"type": "text", "text": "a bee"}]}, PLAIN, "Python's text of that list"),
        ({"content": None, "tool_calls": [CALL]}, PLAIN, "lack the name of a tool"),
        ({"content": "a", "reasoning": "bee bee"}, PLAIN, "lack the reasoning"),
        (
            {"content": "who"},
            PLAIN.replace("m.content", "m.content if loop.first"),
            "lack the text",
        ),
        ({"content": "a"}, PLAIN.replace("'assistant '", "'bee '"), "cannot be told apart"),
    ],
)
def test_what_a_template_leaves_out_stops_convert(tmp_path, answer, template, message):
    files = {"a.jsonl": json_lines([{"messages": [ASKED, SAID | answer]}])}
    with pytest.raises(UserError, match=message):
        converted_chats(tmp_path, files, template, "--train-on", "assistant")


def test_another_template_is_another_tokenization(tmp_path):
    found = [prepared(tmp_path, [{"messages": [ASKED, SAID]}], each) for each in (PLAIN, MARKED)]
    assert found[0].manifest["tokenization"] != found[1].manifest["tokenization"]


@pytest.mark.parametrize(
    ("rows", "template", "message"),
    [
        ([{"input_ids": [1, 2], "labels": [1]}], None, "line 1: it has 2 ids, 1 labels"),
        ([{"input_ids": [1, 2], "labels": 0}], None, "its labels must be a list"),
        ([{"input_ids": [1, 2], "labels": [-1, 2]}], None, "of labels only -100"),
        ([ROWS[0], {"input_ids": [1]}], None, "only one has `labels`"),
        ([{"messages": [ASKED]}], None, "need a chat template"),
        ([{"messages": [{"from": "human"}]}], PLAIN, "must have a `role`"),
        ([{"messages": [SAID]}], "{{ raise_exception('Users first') }}", "line 1: .*Users first"),
        ([{"messages": [SAID]}], "{{ ''.__class__.__mro__ }}", "unsafe"),
    ],
)
def test_a_row_that_is_no_example_is_refused_with_its_place(tmp_path, rows, template, message):
    with pytest.raises(UserError, match=message):
        prepared(tmp_path, rows, template)


def test_a_long_example_is_never_cut_and_stops_convert_until_that_is_settled(tmp_path):
    rows = [*ROWS, {"input_ids": [7] * 17, "labels": [7] * 17}]
    source = write_files(tmp_path / "in", {"a.jsonl": json_lines(rows)})
    with pytest.raises(UserError, match=r"1 of 4 examples have more than 16 tokens.*--length 17"):
        converted(source, tmp_path / "out", "--length", 16)
    description, stored = converted(source, tmp_path / "less", "--length", 16, "--accept-loss")
    assert (len(stored), description["skipped"][0]["name"]) == (3, "a.jsonl, line 4")
    assert len(converted(source, tmp_path / "all", "--length", 17)[1]) == 4


@pytest.mark.parametrize(
    ("row", "keys", "transform", "medium"),
    [
        (ROWS[0], {}, "tokens", "text"),
        (ROWS[0], {"text_column": "input_ids"}, None, "text"),
        ({"text": "a"}, {}, "examples", "examples"),
        ({"text": "a"}, {}, None, "text"),
    ],
)
def test_a_transform_or_a_column_chooses_between_packing_and_examples(
    tmp_path, row, keys, transform, medium
):
    source = str(write_files(tmp_path, {"a.jsonl": json_lines([row])}))
    experiment = {"datasets": "d"} | ({"transform": transform} if transform else {})
    config = {"datasets": {"d": {"source": source} | keys}, "experiments": {"e": experiment}}
    assert load_config(config, [tmp_path]).datasets["d"].medium == medium
