"""Plain HTTP on signed URLs, since boto3 would add a millisecond or two to every request."""

import http.client
import ssl
from functools import cache
from urllib.parse import urlsplit

_tls = cache(ssl.create_default_context)


class SignedReader:
    """One connection, opened by its first request, for any objects of one bucket."""

    def __init__(self, ca_bundle: str | None) -> None:
        self._tls = _tls(cafile=ca_bundle)
        self._connection: http.client.HTTPConnection | None = None

    def get(self, signed_url: str, part: range | None = None) -> http.client.HTTPResponse:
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
            raise http.client.HTTPException(f"HTTP {response.status}")
        return response

    def __enter__(self) -> "SignedReader":
        return self

    def __exit__(self, *_error: object) -> None:
        if self._connection:
            self._connection.close()
