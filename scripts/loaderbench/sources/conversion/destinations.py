"""Where a conversion ends up: a folder, or a prefix in a bucket."""

import json
import os
import shutil
import socket
import uuid
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from botocore.exceptions import ClientError

from loaderbench.errors import UserError
from loaderbench.model.conversions import Conversion
from loaderbench.model.plain import from_plain, to_json
from loaderbench.model.records import digest
from loaderbench.model.storages import Storage
from loaderbench.storage.s3 import IMPATIENT, users_s3
from loaderbench.storage.upload import copy_to_folder, sizes_under, upload_to_s3
from loaderbench.system.files import write_text
from loaderbench.system.linux import files_under, flush_filesystem
from loaderbench_runtime.location import split_s3_url
from loaderbench_runtime.training.converted import DESCRIPTION, NewerVersionError, parse_description
from loaderbench_runtime.training.digests import digests_in, digests_of, top_of

WORK, WRITER = ".converting", "writer"


class DamagedError(UserError):
    """Files were not what had been written and proved."""


class Destination(ABC):
    url: str
    work: Path  # the local folder in which it is made

    def description(self) -> Conversion | None:
        try:
            text = self._description()
            return from_plain(Conversion, parse_description(text, self.url)) if text else None
        except NewerVersionError as error:
            raise UserError(str(error)) from error
        except (ValueError, TypeError, AttributeError) as error:
            raise UserError(f"{self.url}/{DESCRIPTION} was not written by `convert`.") from error

    def claim(self, conversion: Conversion, earlier: Conversion | None) -> None:
        """Marks the place as ours."""
        self.remove(earlier.placing if earlier else [])
        self.describe(conversion)

    def first_damaged(self, conversion: Conversion) -> str | None:
        """Reads all its files again, and names one that is missing or has changed."""
        return min(self.damaged(conversion.digests), default=None)

    def damaged(self, digests: dict[str, str]) -> set[str]:
        found = self._digests(digests.keys())
        return {name for name, known in digests.items() if found.get(name) != known}

    def ship(self, written: Path, claim: Path, digests: dict[str, str]) -> None:
        """Puts a part's files in place, as far as they are not there yet, and reads them back.

        Their names go into the file `claim` first, so that a later attempt knows them as ours.
        """
        sizes = {str(e.relative_to(written)): e.stat().st_size for e in files_under(written)}
        if not (is_begun := claim.exists()):
            if taken := next(filter(self._has, sorted(digests)), None):
                raise UserError(f"{self.url}/{taken} appeared meanwhile, and is not overwritten.")
            write_text(claim, json.dumps(list(sizes)))
        self._send(written, sizes, is_begun)
        found = digests_of(sizes, self._open)
        if name := next((each for each in digests if found.get(each) != digests[each]), None):
            self.withdraw(claim)
            raise DamagedError(f"{self.url}/{name} is damaged. The same command writes it again.")

    def withdraw(self, claim: Path) -> None:
        """Removes what an earlier attempt has put in place."""
        if claim.exists():
            names = json.loads(claim.read_text())
            self.remove([*names, *{top_of(each) for each in names} - set(names)])
            claim.unlink()

    @abstractmethod
    def _has(self, top: str) -> bool: ...

    @abstractmethod
    def _send(self, written: Path, sizes: dict[str, int], is_begun: bool) -> None: ...

    @abstractmethod
    def _open(self, name: str) -> IO[bytes]: ...

    @abstractmethod
    def describe(self, conversion: Conversion) -> None: ...

    @abstractmethod
    def names(self) -> set[str]:
        """The names of the files that lie there now."""

    @abstractmethod
    def _description(self) -> bytes | None: ...

    @abstractmethod
    def _digests(self, tops: Collection[str]) -> dict[str, str]: ...

    @abstractmethod
    def remove(self, names: Iterable[str]) -> None: ...


class Folder(Destination):
    def __init__(self, path: str) -> None:
        self._path = Path(path).expanduser().resolve()
        self.url, self.work = str(self._path), self._path / WORK
        if self._path.exists() and not self._path.is_dir():
            raise UserError(f"{path} is a file, and not a folder.")

    def describe(self, conversion: Conversion) -> None:
        write_text(self._path / DESCRIPTION, to_json(conversion, indent=1))

    def names(self) -> set[str]:
        found = set(os.listdir(self._path)) if self._path.exists() else set()
        return found - {"lost+found", WORK, f".{DESCRIPTION}.partial"}

    def _description(self) -> bytes | None:
        return (self._path / DESCRIPTION).read_bytes() if DESCRIPTION in self.names() else None

    def _digests(self, tops: Collection[str]) -> dict[str, str]:
        return digests_in(self._path, tops)

    def remove(self, names: Iterable[str]) -> None:
        for path in (self._path / name for name in names):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    def _has(self, top: str) -> bool:
        return os.path.lexists(self._path / top)

    def _send(self, written: Path, sizes: dict[str, int], is_begun: bool) -> None:
        for folder in filter(Path.is_dir, written.rglob("*")):  # a format may need an empty one
            (self._path / folder.relative_to(written)).mkdir(parents=True, exist_ok=True)
        copy_to_folder(written, sizes, self._path, may_link=True)
        flush_filesystem(self._path)

    def _open(self, name: str) -> IO[bytes]:
        return (self._path / name).open("rb")


class Prefix(Destination):
    def __init__(self, storage: Storage) -> None:
        self.url = storage.s3.rstrip("/")
        self.work = Path(f"{WORK}-{digest([self.url, storage.endpoint], 8)}").resolve()
        s3, (self._bucket, key) = users_s3(storage), split_s3_url(self.url)
        if not key:
            raise UserError(
                f"{self.url} is a whole bucket. Name a prefix in it, as {self.url}/train."
            )
        s3.client(**IMPATIENT).list_objects_v2(Bucket=self._bucket, Prefix=f"{key}/", MaxKeys=1)
        self._client, self._key, self._storage = s3.client(), key, storage

    @property
    def _writer(self) -> str:
        """Its folder, known by this machine's path and by a mark in it that other machines see."""
        mark, path = self.work / WRITER, digest([socket.gethostname(), self.work])
        return f"{path} {mark.read_text()}" if mark.exists() else path

    def _object(self, name: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": f"{self._key}/{name}"}

    def claim(self, conversion: Conversion, earlier: Conversion | None) -> None:
        """The local lock keeps out only commands from this folder, so the bucket names it."""
        if (
            earlier
            and earlier.writer
            and set(earlier.writer.split()).isdisjoint(self._writer.split())
        ):
            raise self._taken()
        if not (self.work / WRITER).exists():
            write_text(self.work / WRITER, uuid.uuid4().hex)
        if earlier:
            return super().claim(conversion, earlier)
        try:
            self.describe(conversion, IfNoneMatch="*")
        except ClientError as error:
            code = error.response["Error"].get("Code")
            if code in ("PreconditionFailed", "ConditionalRequestConflict"):
                raise self._taken() from error
            if code != "NotImplemented":  # as on stores without conditional writes
                raise
            self.describe(conversion)

    def _taken(self) -> UserError:
        return UserError(
            f"a conversion from another folder is writing to {self.url}. If it was "
            "stopped, run it again there, or delete that prefix first."
        )

    def describe(self, conversion: Conversion, **condition: str) -> None:
        body = to_json(replace(conversion, writer=self._writer)).encode()
        self._client.put_object(**self._object(DESCRIPTION), Body=body, **condition)

    def names(self) -> set[str]:
        return set(sizes_under(self._client, self.url)) - {""}

    def _description(self) -> bytes | None:
        try:
            return self._client.get_object(**self._object(DESCRIPTION))["Body"].read()
        except self._client.exceptions.NoSuchKey:
            return None

    def _digests(self, tops: Collection[str]) -> dict[str, str]:
        names = (name for name in self.names() if top_of(name) in tops)
        return digests_of(names, self._open)

    def _has(self, top: str) -> bool:
        key = f"{self._key}/{top}"
        listed = self._client.list_objects_v2(Bucket=self._bucket, Prefix=key, Delimiter="/")
        found = [*listed.get("Contents", []), *listed.get("CommonPrefixes", [])]
        return any(each.get("Key") == key or each.get("Prefix") == f"{key}/" for each in found)

    def _send(self, written: Path, sizes: dict[str, int], is_begun: bool) -> None:
        upload_to_s3(self._client, written, sizes, self.url, may_be_there=is_begun)

    def _open(self, name: str) -> IO[bytes]:
        return self._client.get_object(**self._object(name))["Body"]

    def __reduce__(self) -> tuple[Any, ...]:
        return Prefix, (self._storage,)

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            self._client.delete_object(**self._object(name))
