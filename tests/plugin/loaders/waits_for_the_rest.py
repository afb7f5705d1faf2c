"""Waits for ever for the bytes that a cut-off body still owes."""

import io
import threading

from loaderbench.loaders import webdataset


class Loader(webdataset.Loader):
    def _open(self, url, *arguments, **options):
        stream = super()._open(url, *arguments, **options)
        try:
            return io.BytesIO(stream.read())
        except Exception:
            threading.Event().wait()
