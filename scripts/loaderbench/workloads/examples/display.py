"""The start of an example, and which of its tokens are labels, for `inspect`."""

import io

import numpy as np

from loaderbench_runtime.batches import IGNORED_LABEL
from loaderbench_runtime.decoding import Decoding

SHOWN_IDS = 16


def shown(data: bytes, decoding: Decoding) -> tuple[str, str]:
    ids, labels = np.load(io.BytesIO(data)).T
    labelled = np.flatnonzero(labels != IGNORED_LABEL)
    start = f", the first at place {labelled[0]:,}" if len(labelled) else ""
    listed = " ".join(map(str, ids[:SHOWN_IDS])) + " …" * (len(ids) > SHOWN_IDS)
    return "", f"{len(ids):,} tokens, of which {len(labelled):,} have a label{start}: {listed}"
