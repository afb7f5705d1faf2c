"""Plain HTTP on signed URLs, since boto3 would add a millisecond or two to every request."""

import http.client
import re
import ssl
import time
from collections.abc import Callable
from functools import cache
from typing import TypeVar
from urllib.parse import urlsplit

PAUSES_S = (0, 0.05, 0.2, 1)
T = TypeVar("T")
_tls = cache(ssl.create_default_context)


class SignedReader:
    """A connection for any objects of one bucket, which its first request opens."""

    def __init__(self, ca_bundle: str | None) -> None:
        self._tls = _tls(cafile=ca_bundle)
        self._connection: http.client.HTTPConnection | None = None

    def get(self, signed_url: str, part: range | None = None) -> http.client.HTTPResponse:
        return self._with_retries(lambda: self._get(signed_url, part))

    def read(self, signed_url: str, part: range | None = None) -> bytes:
        return self._with_retries(lambda: self._get(signed_url, part).read())

    def _with_retries(self, request: Callable[[], T]) -> T:
        """Repeats a request after a 500 or a 503, which S3 documents as passing faults."""
        for pause_s in PAUSES_S:
            try:
                return request()
            except (ConnectionError, http.client.HTTPException):
                self.close()
                time.sleep(pause_s)
        return request()

    def _get(self, signed_url: str, part: range | None) -> http.client.HTTPResponse:
        url = urlsplit(signed_url)
        self._connection = self._connection or (
            http.client.HTTPSConnection(url.netloc, timeout=60, context=self._tls)
            if url.scheme == "https"
            else http.client.HTTPConnection(url.netloc, timeout=60)
        )
        headers = {"Range": f"bytes={part[0]}-{part[-1]}"} if part else {}
        self._connection.request("GET", f"{url.path}?{url.query}", headers=headers)
        response = self._connection.getresponse()
        if response.status not in (http.HTTPStatus.OK, http.HTTPStatus.PARTIAL_CONTENT):
            said = re.findall(
                r"<(?:Code|Message)>([^<]*)", response.read().decode(errors="replace")
            )
            is_passing = response.status >= 500 or response.status == 429
            kind = http.client.HTTPException if is_passing else OSError
            raise kind(": ".join([f"HTTP {response.status}", *said]))
        return response

    def __enter__(self) -> "SignedReader":
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        """The next request opens the connection again."""
        if self._connection:
            self._connection.close()
