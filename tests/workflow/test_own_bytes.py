"""What is measured and handed over is the user's own: their bytes, tokens and whole audio."""

import base64
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from images import class_files, encoded, photo, write_files
from loaderbench.commands import main
from loaderbench.model.store import StoredDataset
from media import compressed, wav
from prepared import converted
from runs import RELEASED, SECOND_RELEASE

USE_ONCE = Path(__file__).with_name("in_env") / "use_once.py"
SECONDS = (1, 2, 11, 12)


def unusual_images():
    exif = Image.Exif()
    exif[0x0112] = 6
    deep = np.asarray(photo(2).convert("L"), np.uint16) * 16
    deep[:36, :48] = 2000
    see_through = photo(3).convert("RGBA")
    see_through.paste((0, 0, 0, 0), (0, 0, 40, 72))
    return {f"{'ab'[n % 2]}/Ann {n}.png": encoded(photo(n), "PNG") for n in range(4, 9)} | {
        "a/turned.jpg": encoded(photo(0), exif=exif),
        "a/cmyk.jpg": encoded(photo(1).convert("CMYK")),
        "b/deep.png": encoded(Image.fromarray(deep), "PNG"),
        "b/see-through.png": encoded(see_through, "PNG"),
        "b/new.avif": encoded(photo(9), "AVIF"),
    }


def speech():
    files = {f"{n}.wav": wav(n, seconds) for n, seconds in enumerate(SECONDS)}
    files["4.wav"] = compressed("webm", "libopus", 48_000, seconds=1)  # as browsers record
    return files | {name.replace("wav", "txt"): f"the words of {name}" for name in files}


def tokenizer(*words):
    model = {
        "type": "WordLevel",
        "vocab": {w: n for n, w in enumerate(words)},
        "unk_token": words[0],
    }
    return json.dumps({"version": "1.0", "model": model, "pre_tokenizer": {"type": "Whitespace"}})


def study_part(base):
    for name, files in (("unusual", unusual_images()), ("speech", speech())):
        write_files(base / name, files)
    write_files(
        base,
        {
            "corpus/a.txt": "to be or not " * 80,
            "t.json": tokenizer("?", "to", "be", "or", "not", "END"),
        },
    )
    write_files(base / "one-png", class_files(50) | {"cat/one.png": encoded(photo(1), "PNG")})
    jpegs = list(class_files(8).values())
    pq.write_table(pa.table({"image": jpegs, "label": list("ab" * 4)}), base / "rows.parquet")
    datasets = {
        name: {"source": str(base / name)} for name in ("unusual", "one-png", "speech", "corpus")
    }
    datasets["corpus"] |= {"tokenizer": str(base / "t.json"), "end_token": "END"}
    datasets["rows"] = {"source": str(base / "rows.parquet")}
    return {
        "datasets": datasets,
        "transforms": {"short": {"like": "tokens", "length": 32}},
        "defaults": {
            "loaders": ["pytorch"],
            "recipes": ["tuned"],
            "batch_size": 4,
            "workers": 1,
            "repetitions": 1,
            "references": False,
        },
        "experiments": {
            "images": {
                "datasets": ["unusual"],
                "loaders": ["pytorch", "ffcv"],
                "recipes": ["stock", "tuned"],
                "transform": "eval",
            },
            "one-png": {
                "datasets": ["one-png"],
                "loaders": ["pytorch", "ffcv"],
                "recipes": ["ffcv/stock", "pytorch/faster"],
            },
            "rows": {"datasets": ["rows"], "recipes": ["stock", "tuned"], "transform": "eval"},
            "speech": {"datasets": ["speech"]},
            "corpus": {"datasets": ["corpus"], "transform": "short"},
        },
    }


def test_rows_run_on_the_source_s_bytes_and_re_encoded_ones_say_so(study):
    stored = StoredDataset(study.results / "datasets/unusual")
    assert {name: stored.encoded(n) for n, name in enumerate(stored.index.name)} == unusual_images()
    rows = [row for row in study.table("summary") if row["dataset"] == "unusual"]
    assert {(row["loader"], row["keep_bytes"], row["status"]) for row in rows} == {
        ("pytorch", "True", "ok"),
        ("ffcv", "True", "unsupported"),
        ("ffcv", "False", "ok"),
    }
    assert all(
        0 < float(row["shrunk_pixel_error"]) < 3 for row in rows if row["keep_bytes"] == "False"
    )
    assert "re-encoded" in (study.results / "ranking.txt").read_text()


def test_one_odd_file_in_fifty_leaves_one_ranking(study):
    rows = [row for row in study.table("summary") if row["dataset"] == "one-png"]
    assert [(r["loader"], r["status"], r["reencoded_files"]) for r in rows] == [
        ("pytorch", "ok", ""),
        ("ffcv", "ok", "1"),
    ]
    blocks = (study.results / "ranking.txt").read_text().split("\n\n")
    (ranking,) = (each for each in blocks if each.startswith("The dataset one-png, from"))
    assert re.search(r"ffcv, stock .* 1 file re-encoded", ranking)
    assert "pytorch, faster" in ranking


def test_the_row_of_faster_ran_with_it_and_can_be_exported(study, exported, tmp_path):
    row = study.row("trials", dataset="one-png", recipe="faster")
    assert "faster: sped up" in (study.folder / row["log"]).read_text()
    _file, options, use = exported("one-png", "faster")
    converted(study.base / "one-png", tmp_path / "all", *options)
    assert sorted(use(tmp_path / "all")["ids"]) == list(range(51))


def test_a_parquet_source_is_never_the_same_files(study):
    tables = json.loads((study.results / "tables.json").read_text())
    steps = {
        (r["dataset"], r["entry"]["step"])
        for r in tables["summary"]
        if (r["loader"], r["recipe"], r["status"]) == ("pytorch", "tuned", "ok")
    }
    assert {("unusual", 1), ("rows", 2)} <= steps


def test_the_report_holds_no_sample_no_file_name_and_no_path(study):
    page = study.report()
    page += "".join(
        base64.b64decode(each).decode() for each in re.findall(r'csv;[^,]+,([^"]+)', page)
    )
    assert [
        each
        for each in (
            "data:image/jpeg",
            "Ann ",
            "see-through",
            study.base.parent.name,
            str(study.checkout),
        )
        if each in page
    ] == []


@pytest.fixture
def exported(study, tmp_path, env_programs):
    """Exports a dataset's row. Gives the file, its options for `convert` and a way to use it."""

    def make(dataset, recipe="tuned"):
        row = study.row("trials", dataset=dataset, loader="pytorch", recipe=recipe)
        main.run(["export", str(study.folder / row["record"]), str(file := tmp_path / "loader.py")])
        options = shlex.split(re.search("--format files(.*)", file.read_text())[1])
        python, variables = env_programs("pytorch") / "python", {}
        if dataset == "speech":
            variables = {"PYTHONPATH": str(env_programs("soundfile").parent / "overlay")}
        return (
            file,
            options,
            lambda *arguments: json.loads(
                subprocess.check_output([python, USE_ONCE, file, *arguments], env=variables)
            ),
        )

    return make


def test_an_export_decodes_a_deep_value_by_the_measured_range_or_refuses(study, exported, tmp_path):
    file, options, use = exported("unusual")
    assert "as loaderbench measured it" in file.read_text()
    stored = converted(study.base / "unusual", tmp_path / "same", *options)[1]
    found = use(tmp_path / "same")
    assert found["corners"][found["ids"].index(stored["b/deep.png"].id)] == 125
    converted(study.base / "unusual", tmp_path / "other", "--value-range", "0,65535")
    assert "--value-range=0,4095" in use(tmp_path / "other")["refusal"]


def test_an_export_takes_only_the_tokens_that_were_measured(study, exported, tmp_path):
    _file, options, use = exported("corpus")
    converted(study.base / "corpus", tmp_path / "same", *options)
    assert sorted(use(tmp_path / "same")["ids"]) == list(range(11))
    for name, other in (
        ("bytes", ["--tokenizer", "bytes", "--end-token", 5]),
        ("end", ["--end-token", "none"]),
    ):
        converted(study.base / "corpus", tmp_path / name, *options, *other)
        assert "this loader was measured with the tokenizer" in use(tmp_path / name)["refusal"]
    found = use(SECOND_RELEASE / "converted/corpus")
    assert sorted(found["ids"]) == list(range(12))
    assert "does not say how it was tokenised" in found["warnings"]


def test_audio_with_a_transcript_is_whole_and_padded_to_its_batch_s_longest(
    study, exported, tmp_path
):
    _file, options, use = exported("speech")
    converted(study.base / "speech", tmp_path / "whole", *options)
    found = use(tmp_path / "whole")
    lengths = dict(
        zip(found["targets"], (n for each in found["lengths"] for n in each), strict=True)
    )
    assert lengths.pop("the words of 4.wav") == pytest.approx(16_000, abs=200)
    assert lengths == {f"the words of {n}.wav": 16_000 * s for n, s in enumerate(SECONDS)}
    assert found["widths"] == list(map(max, found["lengths"]))


def test_earlier_releases_records_datasets_and_states_still_serve(
    study, exported, tmp_path, capsys
):
    use = exported("unusual")[2]
    shutil.copytree(SECOND_RELEASE, old := tmp_path / "old")
    shutil.rmtree(tmp_path / "loader_modules")
    for path in tmp_path.glob("loader*"):
        path.unlink()
    main.run(
        [
            "export",
            str(next(old.glob("results/trials/photos/*/*/tuned*/1.json"))),
            str(tmp_path / "loader.py"),
        ]
    )
    assert "as loaderbench measured it" not in (tmp_path / "loader.py").read_text()
    assert "The code has changed since this trial" in capsys.readouterr().err
    found = use(old / "converted/photos", old / "state.pt")
    assert (found["batches"], found["version"]) == (json.loads((old / "rest.json").read_text()), 2)
    found = use((third := RELEASED / "88f6c6c") / "converted", third / "state.pt")
    assert found["batches"] == json.loads((third / "rest.json").read_text())
