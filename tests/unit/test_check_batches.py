import numpy as np
import pytest

from loaderbench.diagnosis.inspection.batches import sample_fingerprints, samples_in

IMAGES, LABELS = np.zeros((6, 3, 8, 8), np.float32), np.arange(6)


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
def test_a_batch_of_any_form_is_counted(batch):
    assert samples_in(batch) == len(sample_fingerprints(batch, 6)) == 6


def test_a_single_sample_counts_as_one_and_a_dropped_batch_as_none():
    assert (samples_in((IMAGES[0], 4)), samples_in(None)) == (1, 0)


def test_each_field_of_each_sample_has_its_fingerprint():
    images, labels = zip(*sample_fingerprints((IMAGES, LABELS), 6), strict=True)
    assert (len(set(images)), len(set(labels))) == (1, 6)
