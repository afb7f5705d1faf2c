import io
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from images import class_files, write_files
from loaderbench.sources.listing import Entry, listing_of
from loaderbench.sources.selection import Selector
from prepared import Prepared


def draw(sizes, count, seed):
    entries = [Entry(f"{c}/{n}", str(c), None) for c, size in enumerate(sizes) for n in range(size)]
    return [
        entry for _group, entry in Selector(listing_of("", str, entries).groups, seed).take(count)
    ]


@given(st.lists(st.integers(1, 8), min_size=1, max_size=6), st.integers(1, 50), st.integers(0, 9))
def test_a_subset_is_exact_balanced_repeatable_and_nested(sizes, count, seed):
    drawn = draw(sizes, count, seed)
    assert len(set(drawn)) == len(drawn) == min(count, sum(sizes))
    given_by = Counter(entry.target for entry in drawn)
    for number, size in enumerate(sizes):
        assert given_by[str(number)] >= min(size, max(given_by.values()) - 1)
    assert draw(sizes, count + 3, seed)[: len(drawn)] == drawn


def test_classes_by_name_or_by_seeded_count(tmp_path):
    source = write_files(tmp_path, class_files(16, "abcdefgh"))
    assert sorted(Prepared(source=source, classes=["g", "b"]).targets) == ["b", "b", "g", "g"]
    drawn = [Prepared(source=source, classes=3, seed=s).manifest["classes"] for s in (0, 0, 1)]
    assert len(drawn[0]) == 3
    assert drawn[0] == drawn[1] != drawn[2]


@pytest.mark.parametrize(
    ("generator", "size", "task", "classes"),
    [
        ("random", (250, 250), "labels", 20),
        ("imagenet-like", None, "labels", 21),
        ("ffhq-like", (1024, 1024), "labels", 1),
        ("laion-like", (256, 256), "captions", 0),
    ],
)
def test_a_generated_dataset_is_seeded_and_marked_synthetic(generator, size, task, classes):
    dataset = Prepared(generator=generator, samples=21)
    manifest = dataset.manifest
    assert (manifest["synthetic"], manifest["task"], len(manifest["classes"])) == (
        True,
        task,
        classes,
    )
    assert len(set(dataset.images)) == 21
    sizes = {Image.open(io.BytesIO(jpeg)).size for jpeg in dataset.images}
    assert sizes == {size} if size else len(sizes) > 3
    assert Prepared(generator=generator, samples=1).images[0] in dataset.images
    assert Prepared(generator=generator, samples=1, seed=1).images[0] not in dataset.images
