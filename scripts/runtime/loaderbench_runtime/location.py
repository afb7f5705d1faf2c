"""Where a loader finds its files: in a folder or in a bucket."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Location:
    """The place of a format's files. Keys to S3 are in the standard AWS_* variables."""

    url: str  # a folder, or s3://bucket/prefix
    endpoint: str | None = None  # None for AWS itself
    region: str | None = None
    index: str | None = None  # for data in place, the file that lists the samples to read

    @property
    def on_s3(self) -> bool:
        return self.url.startswith("s3://")

    def s3_options(self) -> dict[str, str] | None:
        """The keys, the endpoint and the region, for a library that wants them spelt out."""
        if not self.on_s3:
            return None
        keys = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
        options = {name.lower(): os.environ.get(name) for name in keys}
        options |= {"endpoint_url": self.endpoint, "aws_region": self.region}
        return {name: value for name, value in options.items() if value}


def split_s3_url(url: str) -> tuple[str, str]:
    bucket, _, key = url.removeprefix("s3://").partition("/")
    return bucket, key
