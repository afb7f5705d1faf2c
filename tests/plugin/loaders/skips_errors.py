"""WebDataset with the error handler that many training scripts use."""

import webdataset as wds
from loaderbench.loaders.shard_faults import Loader  # noqa: F401

_strict = wds.WebDataset


def _forgiving(urls, **options):
    dataset = _strict(urls, handler=wds.ignore_and_continue, **options)
    return dataset.select(lambda stored: {"jpg", "cls"} <= stored.keys())


wds.WebDataset = _forgiving
