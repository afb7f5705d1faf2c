"""A MinIO of the test's own, over TLS with its own CA, to stand for a user's bucket."""

import datetime
import ipaddress
import secrets
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from loaderbench.system.linux import die_with_parent

BUCKET = "lab"


@dataclass
class UsersBucket:
    port: int
    ca: Path
    keys: dict

    def storage(self, prefix="bench", **others):
        endpoint = f"https://127.0.0.1:{self.port}"
        return {
            "s3": f"s3://{BUCKET}/{prefix}",
            "endpoint": endpoint,
            "ca_bundle": str(self.ca),
        } | others

    def client(self, service="s3"):
        return boto3.client(
            service,
            "us-east-1",
            endpoint_url=self.storage()["endpoint"],
            verify=str(self.ca),
            config=Config(proxies={}, retries={"total_max_attempts": 1}),
            **self.keys,
        )

    def temporary_keys(self, prefix=None):
        """With a prefix, they have only the manual's least policy for it."""
        role = {"RoleArn": "arn:minio:iam:::role/unused", "RoleSessionName": "test"}
        if prefix:
            manual = (Path(__file__).parents[1] / "config/README.md").read_text()
            policy = manual.partition("```json")[2].partition("```")[0]
            role["Policy"] = policy.replace("BUCKET", BUCKET).replace("PREFIX", prefix).strip()
        given = self.client("sts").assume_role(**role)["Credentials"]
        return {
            "aws_access_key_id": given["AccessKeyId"],
            "aws_secret_access_key": given["SecretAccessKey"],
            "aws_session_token": given["SessionToken"],
        }

    def objects(self, prefix):
        pages = (
            self.client().get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=prefix)
        )
        return sorted(each["Key"] for page in pages for each in page.get("Contents", []))


@contextmanager
def users_bucket(folder, minio):
    write_certificates(folder / "certs")
    (folder / "data").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    keys = {"aws_access_key_id": "tester", "aws_secret_access_key": secrets.token_hex(16)}
    variables = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": keys["aws_access_key_id"],
        "MINIO_ROOT_PASSWORD": keys["aws_secret_access_key"],
        **dict.fromkeys(("MINIO_UPDATE", "MINIO_BROWSER"), "off"),
        "MINIO_CI_CD": "on",
    }
    command = [
        minio,
        "server",
        "--quiet",
        "--address",
        f"127.0.0.1:{port}",
        "--certs-dir",
        "certs",
        "data",
    ]
    with subprocess.Popen(command, cwd=folder, env=variables, preexec_fn=die_with_parent) as server:
        try:
            bucket = UsersBucket(port, folder / "certs" / "CAs" / "ca.pem", keys)
            create_when_up(bucket)
            yield bucket
        finally:
            server.kill()


def create_when_up(bucket):
    for _attempt in range(300):
        try:
            return bucket.client().create_bucket(Bucket=BUCKET)
        except (BotoCoreError, ClientError):
            time.sleep(0.1)
    raise TimeoutError("MinIO did not start")


def write_certificates(folder):
    ca_key, server_key = (ec.generate_private_key(ec.SECP256R1()) for _key in range(2))
    now = datetime.datetime.now(datetime.UTC)

    def certificate(name, key, *extensions):
        builder = x509.CertificateBuilder(
            issuer_name=x509.Name.from_rfc4514_string("CN=test CA"),
            subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=now - datetime.timedelta(days=1),
            not_valid_after=now + datetime.timedelta(days=1),
        )
        identifiers = (
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()),
        )
        for extension in (*extensions, *identifiers):
            builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints))
        return builder.sign(ca_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)

    signs_certificates = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    (folder / "CAs").mkdir(parents=True)
    (folder / "CAs" / "ca.pem").write_bytes(
        certificate("test CA", ca_key, x509.BasicConstraints(True, None), signs_certificates)
    )
    (folder / "public.crt").write_bytes(certificate("127.0.0.1", server_key, address))
    (folder / "private.key").write_bytes(
        server_key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
    )
