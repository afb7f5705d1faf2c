"""The one rule for what a format that stores only JPEG can hold.

FFCV, Hub and Deep Lake store only upright JPEG in RGB or grey, with the usual subsampling. They are
measured on a copy in which other images are re-encoded at quality 95. If that changes at most 2% of
the files, they stand in the one ranking, and DALI reads that copy too. Otherwise the copy is ranked
apart.
"""

from loaderbench.workloads.medium import Capability, medium_named

SHRUNK_BYTES_PER_PIXEL = 0.5  # of the square on its short side


def why_not_stored(
    format_name: str, jpeg_only: bool, medium: str, has_unusual_files: bool = False
) -> str | None:
    """Why a format cannot store the data, or None.

    Unusual files are those that are no plain JPEG.
    """
    if not jpeg_only:
        return None
    if not medium_named(medium).can(Capability.JPEG_FORMATS):
        return f"our writer of '{format_name}' stores only JPEG images, and no {medium}"
    if has_unusual_files:
        return f"'{format_name}' stores only plain JPEG, and some images are not that"
    return None
