import numpy as np
import pytest

from loaderbench.worker.inspection.batches import counter_for, sample_prints

IMAGES, LABELS = np.zeros((6, 3, 8, 8), np.float32), np.arange(6)


@pytest.mark.parametrize("expected", [6, None])
@pytest.mark.parametrize(
    "batch",
    [
        IMAGES,
        (IMAGES, LABELS),
        [IMAGES, IMAGES],
        {"step": 3, "pixels": IMAGES, "labels": LABELS},
        {"inputs": {"pixels": IMAGES}, "names": list("abcdef")},
        ([IMAGES, IMAGES], LABELS),
        (list(IMAGES), [{"boxes": np.zeros((n, 4))} for n in range(6)]),
        list(zip(IMAGES, LABELS, strict=True)),
        list("abcdef"),
    ],
)
def test_a_batch_of_any_form_is_counted(batch, expected):
    assert counter_for(batch, expected)(batch) == len(sample_prints(batch, 6)) == 6


def test_a_single_sample_counts_as_one_and_sequences_may_come_first():
    assert counter_for(sample := (IMAGES[0], 4), None)(sample) == 1
    assert counter_for(tokens := (np.zeros((50, 6)),), 6)(tokens) == 6


def test_each_field_of_each_sample_has_its_fingerprint():
    images, labels = zip(*sample_prints((IMAGES, LABELS), 6), strict=True)
    assert (len(set(images)), len(set(labels))) == (1, 6)


def test_a_later_batch_may_have_another_form_or_be_none():
    counter = counter_for({"x": IMAGES}, 6)
    assert [counter(batch) for batch in ({"y": IMAGES[:2]}, None)] == [2, 0]
