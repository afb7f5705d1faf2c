import io
import zipfile

import pytest

from images import write_files
from loaderbench.errors import UserError
from prepared import Prepared, converted, spec_of
from shapes import JPEGS

IMAGES = {f"{n}.jpg": JPEGS[n] for n in range(4)}


def table(labels):
    return "file,label\n" + "".join(f"{n}.jpg,{labels[n % 2]}\n" for n in range(4))


def read(folder, content, **keys):
    return Prepared(source=write_files(folder, IMAGES | {"a.csv": content}), **keys).manifest


@pytest.mark.parametrize("labels", [["crème", "maçã"], ["5 €", "it’s"], ["SÃO PAULO", "é"]])  # noqa: RUF001
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_the_usual_encodings_open_and_the_manifest_names_them(tmp_path, labels, encoding):
    manifest = read(tmp_path, table(labels).encode(encoding))
    assert (manifest["classes"], manifest["encoding"]) == (labels, encoding)
    assert bool(manifest["notes"]) == (encoding == "windows-1252")


@pytest.mark.parametrize(("labels", "encoding"), [("狗猫", "gbk"), (["いぬ", "ねこ"], "shift_jis")])
def test_another_encoding_gets_a_note_until_the_key_names_it(tmp_path, labels, encoding):
    assert "is not UTF-8" in read(tmp_path, table(labels).encode(encoding))["notes"][0]
    manifest = read(tmp_path, table(labels).encode(encoding), encoding=encoding)
    assert (manifest["classes"], manifest["encoding"]) == (list(labels), encoding)


def test_one_bad_byte_is_refused_with_its_line_and_garbles_nothing(tmp_path):
    content = table(["café", "thé"]).encode().replace(b"2.jpg,", b"2.jpg,\xff")
    with pytest.raises(UserError, match=r"a\.csv, line 4: this is not utf-8"):
        read(tmp_path, content, encoding="utf-8")


def test_a_caption_that_may_be_garbled_stops_convert_and_costs_only_its_own_sample(tmp_path):
    texts = {f"{n}.txt": f"un café, {n} thés".encode() + b"\xff" * (n == 2) for n in range(4)}
    source = write_files(tmp_path / "in", IMAGES | texts)
    with pytest.raises(UserError, match="it gives 'cafÃ"):
        converted(source, tmp_path / "out")
    dataset = Prepared(source=source, encoding="utf-8")
    assert (list(dataset.skipped), dataset.labels["1.jpg"]) == (["2.jpg"], "un café, 1 thés")


@pytest.mark.parametrize(
    ("names", "encoding", "keys"),
    [
        (["café", "猫"], "utf-8", {}),
        (["Käfer", "Möwe"], "cp437", {}),
        (["狗", "猫"], "gbk", {"encoding": "gbk"}),
    ],
)
def test_a_zip_s_names_without_the_flag_for_utf8(tmp_path, names, encoding, keys):
    spelt = {letter * len(n.encode(encoding)): n for letter, n in zip("YZ", names, strict=True)}
    with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        for number, stand_in in enumerate(spelt):
            archive.writestr(f"{stand_in}/a.jpg", JPEGS[number])
    content = output.getvalue()
    for stand_in, name in spelt.items():
        content = content.replace(f"{stand_in}/a.jpg".encode(), f"{name}/a.jpg".encode(encoding))
    manifest = Prepared(source=write_files(tmp_path, {"a.zip": content}), **keys).manifest
    assert (manifest["classes"], manifest["encoding"]) == (names, encoding)


def test_an_unknown_encoding_is_refused_in_planning(tmp_path):
    with pytest.raises(UserError, match="encoding: 'rot13' is unknown"):
        spec_of(source=write_files(tmp_path, IMAGES), encoding="rot13")
