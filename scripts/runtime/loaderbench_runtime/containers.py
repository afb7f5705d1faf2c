"""Opens the bytes of a video or an audio file with PyAV."""

import io
from typing import Any

# Naming the formats keeps FFmpeg from following a disguised playlist to other files or hosts.
_READABLE = {"format_whitelist": "mov,matroska,avi,wav,flac,mp3,ogg"}


def open_container(encoded: bytes) -> Any:
    import av

    return av.open(io.BytesIO(encoded), container_options=_READABLE, metadata_errors="ignore")
