"""Fetches a public dataset's archives once, and checks them."""

from pathlib import Path
from urllib.parse import urlsplit

from loaderbench.errors import UserError
from loaderbench.model.datasets import DatasetSpec, Download

RETRIES = 3


def download(spec: DatasetSpec) -> list[Path]:
    return [_fetch(wanted, spec.mirror, Path(spec.downloads)) for wanted in spec.download]


def _fetch(wanted: Download, mirror: str | None, folder: Path) -> Path:
    import pooch  # slow to import

    name = Path(urlsplit(wanted.url).path).name
    url = f"{mirror.rstrip('/')}/{name}" if mirror else wanted.url
    store = pooch.create(
        folder / wanted.checksum.partition(":")[2][:12],
        base_url="",
        registry={name: wanted.checksum},
        urls={name: url},
        retry_if_failed=RETRIES,
    )
    try:
        return Path(
            store.fetch(name, downloader=pooch.HTTPDownloader(progressbar=True, timeout=60))
        )
    except ValueError as error:
        raise UserError(f"{url} does not have the checksum {wanted.checksum}.") from error
    except OSError as error:
        raise UserError(
            f"could not download {url} in {RETRIES + 1} tries ({error}). "
            "Set this dataset's `mirror`, or fetch it yourself and give it as `source`."
        ) from error
