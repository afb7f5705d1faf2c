"""A way to an S3 endpoint, and its failures in plain words."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

import boto3
from botocore import exceptions
from botocore.config import Config

from loaderbench.errors import UserError
from loaderbench.model.storages import Keys, Storage
from loaderbench_runtime.location import split_s3_url

DEFAULT_REGION = "us-east-1"
CONNECTIONS = 32
IMPATIENT = {
    "connect_timeout": 4,
    "read_timeout": 6,
    "retries": {"total_max_attempts": 3, "mode": "standard"},
}
_CA_VARIABLES = ("AWS_CA_BUNDLE", "SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE")
_REFUSALS = {
    "InvalidAccessKeyId": "the access key is unknown there",
    "SignatureDoesNotMatch": "the secret key is wrong",
    "NoSuchBucket": "the bucket does not exist",
    "AccessDenied": "these keys may not do {} there, or it is a requester-pays bucket, which "
    "is not supported",
    "ExpiredToken": "the session token has expired",
    "InvalidToken": "the session token is wrong",
    "InvalidTokenId": "the session token is wrong",
}


@dataclass(frozen=True)
class S3:
    endpoint: str | None  # None for AWS itself
    region: str
    access_key: str = field(repr=False)
    secret_key: str = field(repr=False)
    token: str | None = field(default=None, repr=False)
    ca_bundle: str | None = None
    # A session renews keys that expire, which a long upload needs.
    session: Any = field(default=None, repr=False)
    addressing: str | None = None  # None leaves it to the profile

    def client(self, **options: Any) -> Any:
        keys = self.access_key, self.secret_key, self.token
        config = Config(
            proxies={},  # trials go straight to the storage, so this must too
            signature_version="s3v4",
            max_pool_connections=CONNECTIONS,
            # Many compatible stores reject the checksum trailers that boto3 would add.
            request_checksum_calculation="when_required",
            **{"s3": {"addressing_style": self.addressing}} if self.addressing else {},
            **options,
        )
        return (self.session or boto3.Session(*keys)).client(
            "s3",
            endpoint_url=self.endpoint,
            region_name=self.region,
            verify=self.ca_bundle,
            config=config,
        )

    def signed(self, urls: list[str]) -> list[str]:
        sign = self._for_signing(split_s3_url(urls[0])[0]).client().generate_presigned_url
        return [sign("get_object", {"Bucket": b, "Key": k}) for b, k in map(split_s3_url, urls)]

    def _for_signing(self, bucket: str) -> "S3":
        """The same access with AWS's regional host, since newer regions reject the global one."""
        if self.endpoint:
            return self
        if "." in bucket:  # AWS's certificate covers no host with more dots
            return replace(self, endpoint=self.client().meta.endpoint_url, addressing="path")
        return replace(self, addressing="virtual")

    def renewed(self) -> "S3":
        """The same access with the session's present keys, which it renews before they expire."""
        if not self.session:
            return self
        access_key, secret_key, token = self.session.get_credentials().get_frozen_credentials()[:3]
        return replace(self, access_key=access_key, secret_key=secret_key, token=token)

    def keys(self) -> Keys:
        """The credentials as variables for a worker, whose private HOME has no AWS files."""
        host = urlsplit(self.endpoint).hostname if self.endpoint else "amazonaws.com"
        variables = {
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
            "AWS_SESSION_TOKEN": self.token,
            **dict.fromkeys(("AWS_REGION", "AWS_DEFAULT_REGION"), self.region),
            **dict.fromkeys(("no_proxy", "NO_PROXY"), host),
            **dict.fromkeys(_CA_VARIABLES, self.ca_bundle),
        }
        secrets = list(filter(None, (self.secret_key, self.token)))
        return Keys({name: value for name, value in variables.items() if value}, secrets)


def users_s3(storage: Storage) -> S3:
    """The access to a user's storage, with keys from AWS's usual chain.

    Call it within `explained`.
    """
    session = boto3.Session(profile_name=storage.profile)
    if (credentials := session.get_credentials()) is None:
        raise exceptions.NoCredentialsError
    access_key, secret_key, token = credentials.get_frozen_credentials()[:3]
    region = storage.region or session.region_name or DEFAULT_REGION
    resolved = session.client("s3", region, endpoint_url=storage.endpoint).meta.endpoint_url
    is_plain = re.fullmatch(r"https://s3(\.[a-z0-9-]+)?\.amazonaws\.com", resolved)
    on_aws = bool(is_plain and not storage.endpoint)
    ca_bundle = (
        storage.ca_bundle
        or session._session.get_config_variable("ca_bundle")
        or os.environ.get("REQUESTS_CA_BUNDLE")
        or os.environ.get("SSL_CERT_FILE")
    )
    s3 = S3(None if on_aws else resolved, region, access_key, secret_key, token, ca_bundle, session)
    if on_aws and not storage.region:  # boto3 follows a redirect; other libraries do not
        return replace(s3, region=region_of(s3, split_s3_url(storage.s3)[0]))
    return s3


def region_of(s3: S3, bucket: str) -> str:
    """A policy for one prefix denies HeadBucket, but the refusal names the region too."""
    try:
        answer = s3.client(**IMPATIENT).head_bucket(Bucket=bucket)
    except exceptions.ClientError as error:
        answer = error.response
    return answer["ResponseMetadata"]["HTTPHeaders"].get("x-amz-bucket-region", s3.region)


def s3_for_loaders(storage: Storage) -> S3:
    """The access that loaders get: an endpoint, a region and keys, and nothing else of a
    profile.
    """
    s3 = users_s3(storage)
    config = s3.client().meta.config
    if split_s3_url(storage.s3)[0].endswith("--x-s3"):
        lacking = "S3 Express, with its directory buckets,"
    elif "s3-fips" in (s3.endpoint or ""):
        lacking = "a FIPS endpoint, which takes no bucket in the path,"
    elif (config.s3 or {}).get("use_accelerate_endpoint"):
        lacking = "the profile's use_accelerate_endpoint"
    else:
        return replace(s3, addressing="path" if s3.endpoint else "auto")
    raise UserError(f"{_named(storage)}: {lacking} is not supported, since loaders cannot use it.")


@contextmanager
def explained(storage: Storage) -> Iterator[None]:
    try:
        yield
    except (exceptions.BotoCoreError, exceptions.ClientError) as error:
        raise UserError(f"{_named(storage)}: {_cause(error)}.") from None


def _named(storage: Storage) -> str:
    where = " at ".join(filter(None, [storage.s3, storage.endpoint]))
    has_name = storage.name and not storage.read_only
    return f"storages.{storage.name} ({where or 'MinIO'})" if has_name else where


def _cause(error: Exception) -> str:
    if isinstance(error, exceptions.ClientError):
        code, message = (error.response["Error"].get(key, "") for key in ("Code", "Message"))
        ours = _REFUSALS.get(code, "{} failed").format(error.operation_name)
        return f"{ours} ({code}: {message.rstrip('.')})"
    if isinstance(error, exceptions.NoCredentialsError):
        return "found no keys. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or a `profile`"
    if isinstance(error, exceptions.SSLError):
        return f"TLS failed ({error.kwargs['error']}). For a private CA, set `ca_bundle`"
    if isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError):
        return "the endpoint is unreachable, or does not answer"
    return str(error)
