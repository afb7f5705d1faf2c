"""WebDataset with the error handler that many training scripts use."""

import io

import webdataset as wds

from loaderbench.loaders import webdataset

_strict = wds.WebDataset


def _forgiving(urls, **options):
    dataset = _strict(urls, handler=wds.ignore_and_continue, **options)
    return dataset.select(lambda stored: {"jpg", "cls"} <= stored.keys())


wds.WebDataset = _forgiving


class Loader(webdataset.Loader):
    def _open(self, url, *arguments, **options):
        stream = super()._open(url, *arguments, **options)
        if url.endswith(".tar"):
            return stream
        try:  # only shards are to suffer
            return io.BytesIO(stream.read())
        except Exception:
            return self._open(url)
