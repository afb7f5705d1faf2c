import io
import os
import tarfile

import pytest

from images import class_files, encoded, photo, write_files
from layouts import shard_of
from loaderbench.errors import UserError
from loaderbench.harness.storage import access
from loaderbench.model.datasets import Manifest
from loaderbench.model.in_place import INDEX, bytes_read, read_rows
from loaderbench.model.records import read_record
from loaderbench.sources.in_place import discovery
from loaderbench.sources.in_place.index import open_dataset
from loaderbench.sources.prepare import prepare_dataset
from loaderbench_runtime.location import Location
from prepared import spec_of


def indexed(source, folder, **settings):
    prepare_dataset(spec_of(source=source, in_place=True, **settings), 2, folder / "manifest.json")
    assert (folder / "samples.bin").stat().st_size == 0
    return read_record(Manifest, folder / "manifest.json"), open_dataset(folder)


def test_only_some_folders_are_looked_at_and_the_rest_is_estimated(tmp_path, monkeypatch):
    image = encoded(photo(0), "PNG")
    write_files(
        tmp_path / "in",
        {f"{s}/{c}/{n}.png": image for s in ("train", "val") for c in range(400) for n in range(3)},
    )
    visited, children = [], discovery.Folder.children
    monkeypatch.setattr(
        discovery.Folder, "children", lambda *given: (visited.append(given[1]), children(*given))[1]
    )
    manifest, dataset = indexed(tmp_path / "in", tmp_path / "out", samples=50)
    assert (len(visited), {each[:5] for each in visited}) == (200, {"", "train"})
    assert (manifest.samples, manifest.available, manifest.converted) == (50, 1200, 0)
    assert dataset.encoded(7) == image


def test_shards_with_any_keys_are_read_only_as_far_as_needed(tmp_path):
    images = list(class_files(80).values())
    write_files(tmp_path / "in", {f"{n}.tar": shard_of(images[n::2]) for n in (0, 1)})
    manifest, dataset = indexed(tmp_path / "in", tmp_path / "out", samples=40)
    assert (manifest.samples, manifest.classes) == (40, ["0", "1", "2"])
    assert manifest.available == pytest.approx(80, rel=0.15)
    assert {dataset.encoded(n) for n in range(40)} == set(images[:40])
    for name, end in bytes_read(read_rows(tmp_path / "out" / INDEX)).items():
        start = io.BytesIO((tmp_path / "in" / name).read_bytes()[:end])
        assert len(tarfile.open(fileobj=start, mode="r|").getnames()) == 3 * 20  # noqa: SIM115


def test_the_cache_state_is_unknown_for_files_that_cannot_be_checked(tmp_path, monkeypatch):
    indexed(source := write_files(tmp_path / "in", class_files(3)), tmp_path / "out")
    location = Location(str(source), index=str(tmp_path / "out" / INDEX))
    assert access.evict_in_place(location) is not None
    monkeypatch.setattr(os, "geteuid", lambda: 54321)
    monkeypatch.setattr(os, "access", lambda *_given: False)
    assert access.evict_in_place(location) is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [({}, "uncompressed tar shards or parquet"), ({"classes": 2}, "only a part of the source")],
)
def test_what_cannot_be_measured_in_place_is_refused(tmp_path, settings, message):
    with pytest.raises(UserError, match=message):
        spec_of(source=write_files(tmp_path, {"a.zip": b"PK"}), in_place=True, **settings)
