"""Where a conversion ends up: a folder, or a prefix in a bucket."""

import json
import os
import shutil
import socket
import uuid
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from botocore.exceptions import ClientError

from loaderbench.errors import UserError
from loaderbench.harness.storage.s3 import IMPATIENT, users_s3
from loaderbench.harness.storage.upload import run_all, sizes_under, upload_to_s3
from loaderbench.model.conversions import Conversion
from loaderbench.model.plain import from_plain, to_json
from loaderbench.model.records import digest
from loaderbench.model.storages import Storage
from loaderbench.system.files import write_text
from loaderbench.system.linux import files_under, flush_filesystem
from loaderbench_runtime.location import split_s3_url
from loaderbench_runtime.training.converted import DESCRIPTION, NewerVersionError, parse_description
from loaderbench_runtime.training.digests import digests_in, digests_of, top_of

WORK, WRITER = ".converting", "writer"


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
        """Marks the place as ours, unless an earlier run's list of its files is still needed."""
        if not (earlier and earlier.placing):
            self.describe(conversion)

    def first_damaged(self, conversion: Conversion) -> str | None:
        """Reads all its files again, and names one that is missing or has changed."""
        return min(self.damaged(conversion.digests), default=None)

    def damaged(self, digests: dict[str, str]) -> set[str]:
        found = self._digests(digests.keys())
        return {name for name, known in digests.items() if found.get(name) != known}

    def place(self, written: Path, conversion: Conversion) -> None:
        """Lists its files in the description first, so that a later run knows which are ours."""
        earlier = self.description()
        ours = earlier.placing if earlier else []
        if not (earlier and ours and earlier.attempt == conversion.attempt):
            self.remove(ours)  # of a write that is gone, and that may differ from this one
            conversion.placing = self._names_in(written)
            if taken := self.names() & set(conversion.placing):
                raise UserError(
                    f"{self.url}/{min(taken)} appeared meanwhile, and is not overwritten."
                )
            self.describe(conversion)
        self._put(written)

    def ship(self, written: Path, claim: Path) -> dict[str, str]:
        """Puts a shard's files in place, reads them back, and returns their digests.

        Their names go into the file `claim` first, so that a later attempt knows them as ours.
        """
        names = _files_in(written)
        if claim.exists():
            self.remove(json.loads(claim.read_text()))
        elif taken := next(filter(self._has, names), None):
            raise UserError(f"{self.url}/{taken} appeared meanwhile, and is not overwritten.")
        write_text(claim, json.dumps(names))
        for name in names:
            self._send(written / name, name)
        digests = digests_of(names, lambda name: (written / name).open("rb"))
        if digests_of(names, self._open) != digests:
            raise UserError(
                f"{self.url}/{names[0]} arrived damaged. The same command sends it again."
            )
        return digests

    @abstractmethod
    def _has(self, name: str) -> bool: ...

    @abstractmethod
    def _send(self, file: Path, name: str) -> None: ...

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
    def _names_in(self, written: Path) -> list[str]: ...

    @abstractmethod
    def _put(self, written: Path) -> None: ...

    @abstractmethod
    def remove(self, names: Iterable[str]) -> None: ...


def _files_in(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in files_under(folder))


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

    def _names_in(self, written: Path) -> list[str]:
        return os.listdir(written)

    def _put(self, written: Path) -> None:
        for path in list(written.iterdir()):
            if os.path.lexists(self._path / path.name):
                raise UserError(
                    f"{self._path / path.name} appeared meanwhile, and is not overwritten."
                )
            path.rename(self._path / path.name)
        flush_filesystem(self._path)

    def remove(self, names: Iterable[str]) -> None:
        for path in (self._path / name for name in names):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    def _has(self, name: str) -> bool:
        return os.path.lexists(self._path / name)

    def _send(self, file: Path, name: str) -> None:
        (self._path / name).parent.mkdir(exist_ok=True)
        with file.open("rb") as source, (self._path / name).open("xb") as copy:
            shutil.copyfileobj(source, copy)
            copy.flush()
            os.fsync(copy.fileno())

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

    def _has(self, name: str) -> bool:
        key = f"{self._key}/{name}"
        listed = self._client.list_objects_v2(Bucket=self._bucket, Prefix=key, MaxKeys=1)
        return any(each["Key"] == key for each in listed.get("Contents", []))

    def _send(self, file: Path, name: str) -> None:
        with file.open("rb") as body:
            self._client.put_object(**self._object(name), Body=body)

    def _open(self, name: str) -> IO[bytes]:
        return self._client.get_object(**self._object(name))["Body"]

    def __reduce__(self) -> tuple[Any, ...]:
        return Prefix, (self._storage,)

    def _names_in(self, written: Path) -> list[str]:
        return _files_in(written)

    def _put(self, written: Path) -> None:
        sizes = {name: (written / name).stat().st_size for name in self._names_in(written)}
        upload_to_s3(self._client, written, sizes, self.url)
        checks = (partial(self._verify, written, name) for name in sizes)
        run_all(checks, sum(sizes.values()), "Verifying the upload")

    def _verify(self, written: Path, name: str) -> int:
        body = self._client.get_object(**self._object(name))["Body"]
        with (written / name).open("rb") as file:
            is_same = all(chunk == file.read(len(chunk)) for chunk in body.iter_chunks(2**20))
            if not is_same or file.read(1):
                self.remove([name])
                raise UserError(
                    f"{self.url}/{name} arrived damaged. The same command sends it again."
                )
            return file.tell()

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            self._client.delete_object(**self._object(name))
