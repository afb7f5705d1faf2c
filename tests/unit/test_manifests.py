"""The manifest, segments of speech, Kaldi's lists, and tables of tabs."""

import csv
import io
import json
import wave

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from images import encoded, photo, write_files
from loaderbench.errors import UserError
from loaderbench.sources.layouts.table_files import lines_of
from loaderbench_runtime.audio.decoders import by_pyav
from prepared import Prepared, converted

RATE = 8000
TALKS = np.random.default_rng(0).integers(-9000, 9000, (2, 3 * RATE)).astype(np.int16)
PARTS = {f"talk {n} part {part}": (n, part) for n in range(2) for part in range(3)}


def wav(samples):
    with wave.open(output := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return output.getvalue()


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


RECORDINGS = {f"wav/speaker{n}/talk{n}.wav": wav(talk) for n, talk in enumerate(TALKS)}
ROWS = [
    {"file": f"wav/speaker{n}/talk{n}.wav", "offset": part, "duration": 1.0, "caption": words}
    for words, (n, part) in PARTS.items()
]
KALDI = {
    "data/train/wav.scp": "t0 /far/wav/speaker0/talk0.wav\nt1 wav/speaker1/talk1.wav\n",
    "data/train/segments": "".join(
        f"u{n}{p} t{n} {p} {p + 1 if p < 2 else -1}\n" for n, p in PARTS.values()
    ),
    "data/train/text": "".join(f"u{n}{p} {words}\n" for words, (n, p) in PARTS.items()),
    "data/train/utt2spk": "".join(f"u{n}{p} s{n}\n" for n, p in PARTS.values()),
}


@pytest.mark.parametrize(
    "lists", [{"all.jsonl": json_lines(ROWS)}, KALDI], ids=["manifest", "Kaldi"]
)
def test_each_segment_has_its_own_samples_and_transcript(tmp_path, lists):
    stored = converted(write_files(tmp_path / "in", RECORDINGS | lists), tmp_path / "out")[1]
    assert sorted(each.target for each in stored.values()) == list(PARTS)
    for each in stored.values():
        n, part = PARTS[each.target]
        assert np.array_equal(by_pyav(each.image, None) * 2**15, TALKS[n].reshape(3, RATE)[part])


def test_the_segments_of_one_recording_may_be_in_several_splits(tmp_path):
    rows = [row | {"split": "val" if row["offset"] == 2 else "train"} for row in ROWS]
    source = write_files(tmp_path, RECORDINGS | {"all.jsonl": json_lines(rows)})
    assert len(Prepared(source=source).names) == 4
    assert sorted(Prepared(source=source, split="val").targets) == [
        "talk 0 part 2",
        "talk 1 part 2",
    ]


def test_a_segment_past_its_recording_is_listed_and_a_senseless_one_refused(tmp_path):
    def prepared(**change):
        rows = [*ROWS[1:], ROWS[0] | change]
        return Prepared(source=write_files(tmp_path, RECORDINGS | {"all.jsonl": json_lines(rows)}))

    assert "ends at 4 s, and its file at 3 s" in "".join(prepared(duration=4).skipped.values())
    for change in ({"duration": 0}, {"offset": -1}, {"offset": "0:01"}):
        with pytest.raises(UserError, match=r"line 6: its offset and its duration must be"):
            prepared(**change)


def test_kaldi_s_whole_files_keep_their_bytes_and_a_command_is_never_run(tmp_path):
    lists = {"wav.scp": KALDI["data/train/wav.scp"], "text": "t0 yes\nt1 no\n"}
    found = Prepared(source=write_files(tmp_path / "in", RECORDINGS | lists))
    assert found.samples == sorted(zip(RECORDINGS.values(), ["yes", "no"], strict=True))
    piped = "".join(f"t{n} sox wav/speaker{n}/talk{n}.wav -t wav - speed 0.9 |\n" for n in range(2))
    with pytest.raises(UserError, match="write a manifest"):
        converted(write_files(tmp_path / "in", {"wav.scp": piped}), tmp_path / "out")


def test_a_refusal_points_to_the_manifest_which_then_gives_the_boxes(tmp_path):
    shape = {"shapes": [{"label": "ant", "points": [[4, 6], [20, 30]]}]}
    files = {f"{n}.jpg": encoded(photo(n)) for n in range(4)}
    source = write_files(
        tmp_path / "in", files | {f"{n}.json": json.dumps(shape) for n in range(4)}
    )
    with pytest.raises(UserError, match="write a manifest and name it with `--labels`"):
        converted(source, tmp_path / "out")
    box = {"xmin": 4, "ymin": 6, "xmax": 20, "ymax": 30, "label": "ant"}
    rows = [{"file": f"{n}.jpg", "boxes": [box] * n} for n in range(4)]
    (manifest := tmp_path / "mine.jsonl").write_text(json_lines(rows))
    description, stored = converted(source, tmp_path / "out", "--labels", manifest)
    assert description["classes"] == ["ant"]
    boxes = {name: json.loads(each.target) for name, each in stored.items()}
    assert boxes == {f"{n}.jpg": [[4, 6, 16, 24, 0]] * n for n in range(4)}


def cells_of(text):
    return [cells for _line, cells in lines_of("a.tsv", text, "\t")]


@pytest.mark.parametrize("odd", [['"Go on', 'and stop"'], ['"Go," she said.'], ['"Go on."']])
def test_common_voice_s_quotes_are_text(odd):
    rows = [["path", "sentence"], *(["a.mp3", each] for each in ["Plain, too.", *odd])]
    assert cells_of("".join("\t".join(row) + "\n" for row in rows)) == rows


@given(
    # A cell with both a tab and a line break can look just like two rows of Common Voice.
    st.sampled_from(['a", \t', 'a", \n']).flatmap(
        lambda letters: st.lists(st.text(letters, max_size=5).map("a{}a".format), max_size=4)
    ),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_a_table_that_a_program_quoted_comes_back(cells, quoting):
    rows = [["path", "sentence"], *(["a.mp3", cell] for cell in cells)]
    csv.writer(output := io.StringIO(), delimiter="\t", quoting=quoting).writerows(rows)
    assert cells_of(output.getvalue()) == rows


def test_folders_of_frames_are_said_to_be_single_images(tmp_path):
    frames = {
        f"{k}/v{v}/img_{n:05}.jpg": encoded(photo(n)) for k in "ab" for v in "xy" for n in range(3)
    }
    notes = Prepared(source=write_files(tmp_path, frames)).manifest["notes"]
    assert any("the frames of 4 videos" in note for note in notes)


def test_a_manifest_that_starts_with_no_json_is_refused_by_its_line(tmp_path):
    source = write_files(tmp_path, RECORDINGS | {"all.jsonl": f"```json\n{json_lines(ROWS)}"})
    with pytest.raises(UserError, match="line 1: this is not valid JSON"):
        Prepared(source=source, labels="all.jsonl")
