"""Plain HTTP on signed URLs, since boto3 would add a millisecond or two to every request."""

import http.client
import ssl
from contextlib import closing
from urllib.parse import urlsplit

from loaderbench.loaders.contract import split_s3_url
from loaderbench.storage.s3 import S3


class SignedObject:
    def __init__(self, signed_url: str, tls: ssl.SSLContext | None) -> None:
        self._url, self._tls = urlsplit(signed_url), tls

    def connect(self) -> closing[http.client.HTTPConnection]:
        """The connection serves any object of the bucket."""
        if self._tls:
            return closing(
                http.client.HTTPSConnection(self._url.netloc, timeout=60, context=self._tls)
            )
        return closing(http.client.HTTPConnection(self._url.netloc, timeout=60))

    def get(
        self, connection: http.client.HTTPConnection, part: range | None = None
    ) -> http.client.HTTPResponse:
        headers = {"Range": f"bytes={part[0]}-{part[-1]}"} if part else {}
        connection.request("GET", f"{self._url.path}?{self._url.query}", headers=headers)
        response = connection.getresponse()
        if response.status not in (http.HTTPStatus.OK, http.HTTPStatus.PARTIAL_CONTENT):
            raise http.client.HTTPException(f"HTTP {response.status}")
        return response


def signed_objects(s3: S3, urls: list[str]) -> list[SignedObject]:
    client = s3.client()
    signed = [
        client.generate_presigned_url("get_object", {"Bucket": bucket, "Key": key})
        for bucket, key in map(split_s3_url, urls)
    ]
    secure = signed[0].startswith("https:")
    tls = ssl.create_default_context(cafile=s3.ca_bundle) if secure else None
    return [SignedObject(url, tls) for url in signed]
