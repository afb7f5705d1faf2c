"""Prints what a library does in a tuned epoch from S3. Runs in its env.

The sizes that the recipes set are scaled down, since the test's shards hold a few kB.
"""

import json
import os
import sys

from loaderbench.loaders.contract import LoadSpec, Location

name, samples, *where = sys.argv[1:]
KNOBS = {"readers": 3, "predownload": 1}
spec = LoadSpec("tuned", "decode", 2, 0, 0, int(samples), "labels", False, knobs=KNOBS)


def epoch_of(adapter):
    loader = adapter.TunedLoader(Location(*where), spec)
    return [int(each) for batch in loader.epoch(0) for each in batch.ids]


def noting(module, function, note):
    """A list that gets a note of each call's arguments and result."""
    notes, original = [], getattr(module, function)

    def noted(*arguments, **options):
        notes.append(note(arguments, result := original(*arguments, **options)))
        return result

    setattr(module, function, noted)
    return notes


def squirrel():
    from s3fs import S3File

    from loaderbench.loaders import squirrel

    squirrel._TUNED_REQUEST_BYTES = 512
    blocks = noting(S3File, "_fetch_range", lambda arguments, _bytes: arguments[0].blocksize)
    return epoch_of(squirrel), {"request_bytes": sorted({*blocks})}


def litdata():
    from litdata.streaming import item_loader, reader

    from loaderbench.loaders import litdata

    at_once = noting(reader, "async_download_concurrency", lambda _arguments, count: count)
    unpacked = noting(item_loader, "_batch_rows_for_format", lambda _arguments, rows: rows)
    return epoch_of(litdata), {"chunks_at_once": max(at_once), "whole_chunks": {*unpacked} == {-1}}


def mosaic():
    from streaming.base.batching import random

    from loaderbench.loaders import mosaic

    stored = mosaic._Rows(Location(*where), spec).shards
    mosaic._MIXED_BYTES = 1 + sum(shard.get_raw_size() for shard in stored) // 4
    blocks = noting(random, "get_shuffle", lambda arguments, _order: int(arguments[-1]))
    return epoch_of(mosaic), {"block_samples": blocks}


ids, found = globals()[name]()
print(json.dumps({"ids": sorted(ids), "found": found}), flush=True)
os._exit(0)
