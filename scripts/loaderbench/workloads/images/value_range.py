"""Chooses the values that count as black and as white in images of more than 8 bits."""

_USUAL_WHITES = (255, 1023, 4095, 16383, 65535)
_TOLERATED_EXCESS = 0.1  # of the range


def range_for(least: float, most: float, has_floats: bool) -> list[float]:
    """The narrowest usual range that holds the values, or their own if that would be too dark."""
    whites = (1, *_USUAL_WHITES) if has_floats else _USUAL_WHITES
    white = next((each for each in whites if each >= most), most)
    is_too_dark = white == 255 and has_floats and most < white / 4
    if least < -0.1 * white or (least < 0 and is_too_dark):  # signed, as a scanner's values are
        return [least, max(most, least + 1e-6)]
    return [0, most if is_too_dark else white]


def is_within(least: float, most: float, black: float, white: float) -> bool:
    slack = _TOLERATED_EXCESS * (white - black)
    return black - slack <= least and most <= white + slack
