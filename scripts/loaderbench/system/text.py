"""Figures and names as people read them."""

BYTE_UNITS = ("B", "kB", "MB", "GB", "TB")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.2g} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def size(value: float | None) -> str:
    if value is None:
        return ""
    power = min(len(BYTE_UNITS) - 1, (len(str(round(value))) - 1) // 3)
    return f"{number(value / 1000**power)} {BYTE_UNITS[power]}"


def printable(text: str) -> str:
    """A library's message must not steer the terminal."""
    return "".join(each for each in text if each.isprintable() or each == "\n")
